"""The skeleton and its kinematics."""
