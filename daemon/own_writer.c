#include "daemon/own_writer.h"

#include "daemon/scratch.h"
#include "shm/slots.h"

int own_writer_open(struct own_writer *own, struct channel *channel, uint32_t slot,
                    struct origin origin)
{
    *own = (struct own_writer){ 0 };
    writer_init(&own->writer, channel, slot, &own->memory);
    int r = scratch_map(&own->memory, &own->memory_size);
    if (r < 0 || (r = slots_open_producer(channel, slot)) < 0)
        return r;
    own->has_slot = true;
    writer_init(&own->writer, channel, slot, &own->memory);
    return writer_open(&own->writer, origin);
}

void own_writer_close(struct own_writer *own)
{
    if (own->has_slot)
        slots_close_producer(own->writer.channel, own->writer.slot);
    scratch_unmap(&own->memory, own->memory_size);
}
