def with_floor(recording, search):
    raise NotImplementedError
