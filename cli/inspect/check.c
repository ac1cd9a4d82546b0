/* lanebus check: reads the journals of a state folder, with no daemon. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/inspect/finding.h"
#include "cli/output.h"
#include "journal/folder.h"
#include "shm/error.h"

/* In the name of a damaged journal that the daemon has set aside. */
#define KEPT_MARK ".damaged-"

struct check {
    const char *chosen; /* NULL for the default folder */
    char folder[PATH_MAX];
    int folder_fd;
    bool json;
    json_t *journals, *kept; /* only with `json` */
    size_t journal_count, unsound_count;
};

static error_t parse_folder(int key, char *value, struct argp_state *state)
{
    const struct arguments *arguments = state->input;
    struct check *check = arguments->own;
    if (key != ARGP_KEY_ARG || check->chosen)
        return ARGP_ERR_UNKNOWN;
    check->chosen = value;
    return 0;
}

static const struct syntax syntax = {
    .argp.parser = parse_folder,
    .argp.args_doc = "[STATE_FOLDER]",
    .argp.doc = "Check the journals of persistent channels. It only reads, and needs no daemon.\v"
                "STATE_FOLDER is by default the one that this bus's daemon would use: "
                "$LANEBUS_STATE_DIR, else one in $XDG_STATE_HOME/lanebus or "
                "~/.local/state/lanebus. Stop that daemon first: a journal that is being written "
                "can look torn or damaged.\n\n"
                "Exits with 1 if a journal is damaged, unreadable or of a newer format, or if the "
                "folder is missing. A torn tail is no failure, nor is a *" KEPT_MARK "* file that "
                "the daemon has kept.",
    .help[SHARED_JSON] = "Write one JSON object",
};

static void check_journal(struct check *check, const char *file)
{
    struct finding finding = finding_load(check->folder_fd, file);
    check->journal_count++;
    check->unsound_count += !finding_is_sound(&finding);
    if (check->json)
        check->journals = json_with_element(check->journals, finding_json(&finding));
    else
        finding_print(&finding);
    finding_free(&finding);
}

static void name_kept_file(struct check *check, const char *file)
{
    if (check->json) {
        check->kept = json_with_element(check->kept, json_text("file", file));
    } else {
        output_escaped(file);
        puts(": kept from earlier damage");
    }
}

static int check_files(struct check *check)
{
    struct dirent **entries = NULL;
    check->folder_fd = open(check->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int count =
        check->folder_fd < 0 ? -1 : scandirat(check->folder_fd, ".", &entries, NULL, alphasort);
    if (count < 0)
        report("cannot read the state folder %s: %s", check->folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (journal_is_file_name(entries[i]->d_name))
            check_journal(check, entries[i]->d_name);
        else if (strstr(entries[i]->d_name, KEPT_MARK))
            name_kept_file(check, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (check->folder_fd >= 0)
        close(check->folder_fd);
    return count < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_result(const struct check *check)
{
    if (check->json)
        return json_print(
            json_with_members(json_text("folder", check->folder),
                              json_pack("{s:b, s:O, s:O}", "ok", check->unsound_count == 0,
                                        "journals", check->journals, "kept", check->kept)));
    output_escaped(check->folder);
    printf(": %zu journal%s, %zu damaged or unreadable\n", check->journal_count,
           plural(check->journal_count), check->unsound_count);
    return EXIT_SUCCESS;
}

int command_check(int argc, char **argv)
{
    struct check check = { 0 };
    check.json = arguments_parse(&syntax, argc, argv, &check).json;
    if (journal_folder(check.chosen, NULL, check.folder) < 0) {
        report("%s", error_text());
        return check.chosen ? EXIT_MISUSE : EXIT_FAILURE;
    }

    check.journals = json_array();
    check.kept = json_array();
    int status = check_files(&check);
    if (status == EXIT_SUCCESS)
        status = print_result(&check);
    json_decref(check.journals);
    json_decref(check.kept);
    return check.unsound_count > 0 ? EXIT_FAILURE : status;
}
