// Integer multiplies and shifts for the wide binding.
#pragma once
