# Sourced by build-ros and with-ros, which set $root. Says where ROS and our messages are, and puts them on the paths.
#
# The wheels have a prefix of their own. In site-packages they would slow down every run that needs no ROS.

venv=$root/.venv
if [ -n "${ROS_DISTRO:-}" ] && [ -n "${AMENT_PREFIX_PATH:-}" ] && [ -z "${ACTPOSE_WHEELS:-}" ]; then
    ros_dir=$venv/ros/$ROS_DISTRO
else
    export ACTPOSE_WHEELS=${ACTPOSE_WHEELS:-jazzy}
    ros_dir=$venv/ros/$ACTPOSE_WHEELS-wheels
fi

use_prefix() {
    local folder
    export AMENT_PREFIX_PATH=$1${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}
    for folder in "$1"/lib/python3*/site-packages "$1"/local/lib/python3*/dist-packages; do
        [ ! -d "$folder" ] || export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}
    done
    for folder in "$1"/lib "$1"/lib/python3*/site-packages/ros_*.libs; do
        [ ! -d "$folder" ] || export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    done
}
