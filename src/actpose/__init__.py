"""3D poses and actions of people, from ordinary cameras and a small CPU."""
