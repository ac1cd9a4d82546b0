/* Takes over a channel that an earlier daemon left in shared memory, while its clients carry on. */
#pragma once

#include "daemon/member.h"

/* Its members become orphans. -ESTALE: its memory was removed. -EIDRM: the ledger is obsolete. */
int adopt_channel(struct members *members, struct ledger *ledger, uint32_t row_count);
