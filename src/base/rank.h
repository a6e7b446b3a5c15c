#pragma once

#include "base/memory.h"

/* The value that a falling order would have at `rank`, from 1 to `count`. It spoils `values`. */
uint64_t value_at_rank(uint64_t *values, size_t count, size_t rank);
