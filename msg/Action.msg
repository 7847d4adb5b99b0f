# What one person is doing.

# The id of their Skeleton.
int32 id
# One of the classes, or "unknown".
string label
# From 0 to 1.
float32 confidence
# Every class of the model, and the belief in each. The scores sum to 1.
string[] classes
float32[] scores
# When the action began, which is before it was noticed.
builtin_interfaces/Time start
