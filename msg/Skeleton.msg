# One person. No other person gets the id, even after a restart.

int32 id
# The <body> in this person's TF frames and /humans/bodies/<body>/ topics. These names are reused; ids are not.
string body
Joint[] joints
