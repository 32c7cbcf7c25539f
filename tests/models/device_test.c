/* A kernel as someone would write it for a device, from nothing but the exported header. */
#include <math.h>
#include <stdio.h>

#include "vector.h"

static int32_t accumulator(int image, int row, int col, int k) {
    int32_t acc = dw_bias[k];
    for (int i = 0; i < DW_KERNEL_HEIGHT; i++)
        for (int j = 0; j < DW_KERNEL_WIDTH; j++) {
            int r = row * DW_STRIDE_HEIGHT + i * DW_DILATION_HEIGHT - DW_PAD_TOP;
            int c = col * DW_STRIDE_WIDTH + j * DW_DILATION_WIDTH - DW_PAD_LEFT;
            if (r < 0 || r >= DW_INPUT_HEIGHT || c < 0 || c >= DW_INPUT_WIDTH) continue;
            int pixel = (image * DW_INPUT_HEIGHT + r) * DW_INPUT_WIDTH + c;
            int x = dw_input[pixel * DW_INPUT_CHANNELS + k / DW_DEPTH_MULTIPLIER];
            int w = dw_weights[(i * DW_KERNEL_WIDTH + j) * DW_OUTPUT_CHANNELS + k];
            acc += (x - DW_INPUT_ZERO_POINT) * (w - dw_weight_zero_points[k]);
        }
    return acc;
}

static int64_t scaled(int32_t acc, int k) {
    if (DW_ROUNDING[0] == 'f')
        return lrintf((float)acc * (DW_INPUT_SCALE * dw_weight_scales[k] / DW_OUTPUT_SCALE));
    int shift = 31 + dw_shifts[k];
    return ((int64_t)acc * dw_multipliers[k] + (INT64_C(1) << (shift - 1))) >> shift;
}

int main(void) {
    int checked = 0, wrong = 0;
    for (int image = 0; image < DW_BATCH; image++)
        for (int row = 0; row < DW_OUTPUT_HEIGHT; row++)
            for (int col = 0; col < DW_OUTPUT_WIDTH; col++)
                for (int k = 0; k < DW_OUTPUT_CHANNELS; k++) {
                    int64_t y = scaled(accumulator(image, row, col, k), k) + DW_OUTPUT_ZERO_POINT;
                    y = y < DW_OUTPUT_MIN ? DW_OUTPUT_MIN : y > DW_OUTPUT_MAX ? DW_OUTPUT_MAX : y;
                    wrong += y != dw_expected[checked++];
                }
    printf("%d of %d wrong in %s", wrong, checked, DW_NAME);
    return 0;
}
