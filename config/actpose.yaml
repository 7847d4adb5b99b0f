# Parameters of the nodes. Copy this file, take the comment sign off what you need, and pass it as params_file:=FILE
# to a launch file, or with --ros-args --params-file FILE. `actpose settings` lists every setting.
/**:
  ros__parameters:
    # `fast` suits small computers and crowds.
    preset: default

    # Each camera is read from <name>/image_raw, with <name>/camera_info and TF.
    # ros.cameras: [front, left, right]

    # A camera whose topic has another name. Its camera_info is the one beside that topic.
    # ros.topics: ["front=/head_camera/rgb/image_raw"]

    # Depth is found by itself for the usual drivers. Name any other topic.
    # recording.depth_topics: ["front=/head_camera/range/image"]

    # Cameras that have no poses calibrate themselves. Keep the result here.
    # cameras.save_to: /path/to/calibration.toml

    # An image counts as rectified if its topic says "rect". Correct that here.
    # ros.rectified: ["front=true"]

    # Lenses and poses from a file, in place of CameraInfo and TF.
    # ros.calibration: /path/to/calibration.toml

    # The frame of the results. On a robot that moves, take odom: map may jump.
    # ros.world_frame: odom

    # Your own actions, from `actpose train`.
    # ros.model: /path/to/kitchen.actpose

    # Seconds by which a camera's stamps are ahead of the others'. /diagnostics suggests the value.
    # cameras.offsets: ["left=0.2"]

    # Seconds that a frame waits for the other cameras. Raise it for a camera on a slow link.
    # cameras.max_wait: 0.1

    # With false, the nodes wait for a lifecycle manager.
    # ros.autostart: true
