"""The world that animals move in. Each part builds only on earlier ones: sphere, grid, vectors, rasters, ocean."""
