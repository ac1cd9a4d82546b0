/* Reads the lines of a config file, and refuses text that is not what it looks like. */
#pragma once

#include <stdio.h>

#define LINE_SIZE 1024
#define BLANKS    " \t\r\n"

struct lines {
    FILE *file;
    int number; /* of the latest */
    char buffer[LINE_SIZE];
};

/* Returns 1 with a line, less its comment and its outer blanks; 0 at the end; or an error. */
int lines_next(struct lines *lines, char **text);

/* Cuts off the outer blanks. */
char *lines_trim(char *text);
