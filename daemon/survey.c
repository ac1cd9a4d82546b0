#include "daemon/survey.h"

#include "daemon/scratch.h"
#include "shm/retention.h"

int survey_take(struct survey *survey, struct channel *channel)
{
    uint32_t slots = channel_producer_slots(channel);
    survey->memory = (struct carver){ 0 };
    census_init(&survey->census, channel, slots, &survey->memory);
    int r = scratch_map(&survey->memory, &survey->size);
    if (r < 0)
        return r;
    census_init(&survey->census, channel, slots, &survey->memory);
    r = retention_release(&survey->census, KEEP_ALL_WANTED);
    return r < 0 ? r : census_take(&survey->census);
}

void survey_end(struct survey *survey)
{
    scratch_unmap(&survey->memory, survey->size);
}

int64_t survey_last_expiry(struct hosted *hosted)
{
    if (!hosted->settings->history && !hosted->subscriptions.count)
        return 0;
    struct survey survey;
    const struct census *census = &survey.census;
    int r = survey_take(&survey, &hosted->channel);
    int64_t last = r == -ENOMEM ? NEVER : 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        last = census->kept[lane].seq ? NEVER : last;
    for (uint32_t i = 0; r == 0 && i < census->ring_count; i++) {
        struct walker walker = { 0 };
        walker_init(&walker, &hosted->channel, census->rings[i]);
        for (uint64_t left = pool_messages_max(&hosted->channel);
             left > 0 && last != NEVER && walker_peek(&walker, &hosted->channel) > 0; left--) {
            last = MAX(last, walker.expiry);
            walker_step(&walker);
        }
    }
    survey_end(&survey);
    return last;
}
