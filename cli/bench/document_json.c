/* The results for programs; docs/bench.md lists the fields. */
#include <lanebus.h>
#include <math.h>
#include <stdlib.h>

#include "cli/bench/documents.h"
#include "cli/json.h"
#include "cli/report.h"

static json_t *latency_json(const struct trial *trial)
{
    json_t *latency = json_object();
    for (int i = 0; i < MARKS; i++)
        latency =
            json_with_member(latency, marks[i].name,
                             json_integer(llround(trial_latency_ns(trial, marks[i].percent))));
    return json_pack("{s:I, s:b, s:o}", "samples", (json_int_t)trial->result.samples.count,
                     "fell_behind", trial->fell_behind, "latency_ns", latency);
}

static json_t *throughput_json(const struct trial *trial, const struct plan *plan)
{
    double rate = trial_messages_per_second(trial);
    return json_pack("{s:I, s:I}", "messages_per_second", llround(rate), "bytes_per_second",
                     llround(rate * (double)plan->size));
}

static json_t *trial_json(const struct trial *trial, const struct plan *plan)
{
    const struct result *result = &trial->result;
    json_t *object = json_with_members(json_pack("{s:s, s:s}", "test", test_names[trial->test],
                                                 "transport", carrier_names[trial->carrier]),
                                       trial->test == TEST_THROUGHPUT ? throughput_json(trial, plan)
                                                                      : latency_json(trial));
    if (result->probe_before_ns == 0)
        return object;
    return json_with_member(
        object, "cache_line_ns",
        json_pack("[I, I]", llround(result->probe_before_ns), llround(result->probe_after_ns)));
}

int document_json(FILE *file, const struct trials *trials, const struct plan *plan)
{
    json_t *results = json_array();
    for (size_t i = 0; i < trials->count; i++)
        results = json_with_element(results, trial_json(&trials->each[i], plan));
    json_t *cpus = plan->pinned
                       ? json_pack("[i, i]", (int)plan->producer_cpu, (int)plan->consumer_cpu)
                       : json_null();
    json_t *whole = json_pack("{s:s, s:I, s:I, s:I, s:o, s:o}", "version", LANEBUS_VERSION, "size",
                              (json_int_t)plan->size, "rate", (json_int_t)plan->rate, "duration_ns",
                              (json_int_t)plan->duration_ns, "cpus", cpus, "results", results);
    if (!whole)
        return out_of_memory();
    json_dumpf(whole, file, JSON_INDENT(2));
    fputc('\n', file);
    json_decref(whole);
    return EXIT_SUCCESS;
}
