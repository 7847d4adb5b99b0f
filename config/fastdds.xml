<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS has 512 kB of shared memory by default, less than one 640x480 image, and drops most images on their way to
  a best-effort subscriber. The memory is the sender's, so camera drivers need this profile:

    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml

  It only adds 10 MB of shared memory: room for one 1080p image, and for five senders in Docker's 64 MB. It names no
  network transport, so ROS_LOCALHOST_ONLY and ROS_AUTOMATIC_DISCOVERY_RANGE hold as they do without it.
-->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>10485760</segment_size>
        <maxMessageSize>4194304</maxMessageSize>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="actpose" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
