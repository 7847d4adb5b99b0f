# One person. The id lasts as long as they are tracked.

int32 id
# The <body> in this person's TF frames and /humans/bodies/<body>/ topics. These names are reused; ids are not.
string body
Joint[] joints
