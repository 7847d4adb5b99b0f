"""The data of the shipped model: public motion capture, labelled by rule, and motion made from it."""
