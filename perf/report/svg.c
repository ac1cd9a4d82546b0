#include "perf/report/svg.h"

/* It brings its own background, because a page's theme need not be the browser's. */
static const char common_style[] =
    "text { font: 13px system-ui, Helvetica, Arial, sans-serif; fill: #57606a }\n"
    ".title { font-size: 17px; font-weight: 600 }\n"
    ".title, .legend { fill: #1f2328 }\n"
    ".card { fill: #fff; stroke: #d0d7de }\n"
    ".grid { stroke: #d8dee4 }\n"
    ".minor { stroke-opacity: 0.35 }\n"
    ".blue { color: #0969da }\n"
    ".orange { color: #d1570a }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "  text { fill: #9da7b3 }\n"
    "  .title, .legend { fill: #e6edf3 }\n"
    "  .card { fill: #0d1117; stroke: #30363d }\n"
    "  .grid { stroke: #30363d }\n"
    "  .blue { color: #58a6ff }\n"
    "  .orange { color: #f0883e }\n"
    "}\n";

void svg_begin(FILE *file, int width, int height, const char *title, const char *style)
{
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "role='img'>\n",
            width, height, width, height);
    fprintf(file, "<title>%s</title>\n<style>\n%s%s</style>\n", title, common_style, style);
    fprintf(file, "<rect class='card' x='0.5' y='0.5' width='%d' height='%d' rx='6'/>\n", width - 1,
            height - 1);
    fprintf(file, "<text class='title' x='%d' y='34'>%s</text>\n", SVG_MARGIN, title);
}

void svg_end(FILE *file)
{
    fputs("</svg>\n", file);
}
