# A small map that a cue made of an image: foreground, edges, colour regions or appearance channels.

string name
# "uint8", "uint64" or "float32". The data is little-endian, with the last index running fastest.
string dtype
uint32[] shape
uint8[] data
# 2x3, row by row, from a column and row of the map to pixels of the image.
float64[6] image_from_layer
# The id of the Skeleton that it belongs to, or -1 if it is of the whole scene.
int32 id -1
