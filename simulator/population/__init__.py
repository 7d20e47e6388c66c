"""Setting a model in its ocean, and running many seals through the engine."""
