/* The files that `lanebus bench` can write. Each writer returns an exit status. */
#pragma once

#include <stdio.h>

#include "cli/bench/trial.h"

typedef int document_writer(FILE *file, const struct trials *trials, const struct plan *plan);

document_writer document_json, document_svg;
