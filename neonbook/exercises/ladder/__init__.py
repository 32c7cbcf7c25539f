"""The exercises, a module each. docs/exercises.md says what a module defines."""

LESSONS = {
    "01_lanes": ("add_vectors", "lighten_pixels", "multiply_wide", "add_arrays"),
    "02_permutes": ("zip_stereo", "next_minus_this", "rgb_to_bgr", "reverse_bytes"),
    "03_transposes": ("transpose_with_trn", "transpose_8x8", "transpose_any"),
    "04_reorder": ("pack_four_rows", "pack_three_rows", "pack_for_dot"),
    "05_filters": ("blur_121", "fix_sharpen", "vertical_taps"),
    "06_batch_norm": ("scale_shift_relu", "inverse_root", "normalise_channels"),
    "07_quantisation": ("quantise_floats", "multiply_q31", "shift_ties_away", "requantise_sums"),
    "08_depthwise": ("depthwise_sums", "fix_depthwise_tail", "depthwise_kernel"),
    "09_performance": ("load_once", "share_weights", "dot_products"),
    "10_off_by_one": ("fix_average", "fix_padding", "fix_rounding"),
    "11_c_and_assembly": ("difference_in_c", "fix_overrun_in_c", "grey_in_c"),
}
NAMES = tuple(name for names in LESSONS.values() for name in names)
