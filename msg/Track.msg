# What the tracker knows of a person beyond their Skeleton. Person describes these fields.

int32 id
int32[] former_ids
bool predicted
float64[9] covariance
