"""Makes a process under test tell when it looks for a kernel in the cache, which it does before compiling one too."""

import sys


def tell_of_kernels(event, arguments):
    if event == "open" and "/actpose/kernels/" in str(arguments[0]):
        print("[cache] data", arguments[0], flush=True)


sys.addaudithook(tell_of_kernels)
