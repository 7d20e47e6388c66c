"""The headings that each maker of tags or of software uses, as it writes them."""

from dataclasses import dataclass

# These join the first tier of their role in `columns.NAMES`, in any file.
VENDOR_NAMES = {
    "aniMotum": {"semi_major": "smaj", "semi_minor": "smin", "orientation": "eor"},
    "Movebank": {
        "animal": "individual-local-identifier",
        "lon": "location-long",
        "lat": "location-lat",
        "quality": "argos:lc",
        "sensor": "sensor-type",
        "semi_major": "argos:semi-major",
        "semi_minor": "argos:semi-minor",
        "orientation": "argos:orientation",
    },
    "Ornitela": {"datetime": "UTC_datetime", "date": "UTC_date", "time": "UTC_time"},
    "SMRU": {"datetime": "D_DATE", "quality": "LQ"},
    "Wildlife Computers": {
        "date": "PassDate",
        "time": "PassTime",
        "semi_major": "Error Semi-major axis",
        "semi_minor": "Error Semi-minor axis",
        "orientation": "Error Ellipse orientation",
    },
}


@dataclass(frozen=True)
class Export:
    """A kind of file, known by its `signature` heading, in which some headings mean what they would not elsewhere."""

    signature: str
    headings: dict[str, str]


EXPORTS = {
    # Its many columns called Id number the satellites.
    "Wildlife Computers FastGPS": Export("InitLat", {"animal": "Name", "date": "Day", "time": "Time"}),
}
