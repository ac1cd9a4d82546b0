/* What travels with a payload. docs/bridge.md describes each. */
#pragma once

#define HEADER_ID       "Nats-Msg-Id"
#define HEADER_ORIGIN   "Lanebus-Origin"
#define HEADER_PRIORITY "Lanebus-Priority"
#define HEADER_TTL      "Lanebus-Ttl"
#define HEADER_TTL_FROM "Lanebus-Ttl-From"
#define HEADER_PROPERTY "Lanebus-Property"
#define HEADER_REPEAT   "Lanebus-Repeat"

/* The properties that a message gains when it comes in. */
#define MARK_CHANNEL "bridge-channel"
#define MARK_ID      "bridge-id"
#define MARK_REPEAT  "bridge-repeat"

/* For a bus's name, and two numbers. */
#define ID_SIZE 128
