# A kernel that imports these is also built for the wide x86 bindings.
cdef extern from "width.h":
    enum:
        BLOCKS        # how many NEON registers lie side by side in a q register
        VECTOR_BYTES  # 16 * BLOCKS
