/* What `lanebus check` finds in one journal, and the two forms in which it shows that. */
#pragma once

#include "cli/json.h"
#include "journal/contents.h"

struct finding {
    const char *file;
    struct journal_contents contents;
    int result;        /* of loading it */
    const char *error; /* NULL unless that failed; valid until the next load */
};

/* Release it with finding_free(). */
struct finding finding_load(int folder_fd, const char *file);
void finding_free(struct finding *finding);

/* A torn tail is sound: it holds nothing that a sender was told is safe. */
bool finding_is_sound(const struct finding *finding);

void finding_print(const struct finding *finding);
json_t *finding_json(const struct finding *finding);
