"""The geometry as an estimate: floor, up, camera poses, lenses and clocks."""
