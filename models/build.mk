# `make models` searches the spin models; docs/models.md describes them.
# A search is MODEL[-SWITCH]...[.FAULT]. It must find the fault, or none if it names none.
.PHONY: models

# The model, with the switches of its sound variant; the fault; the switches that each cause it.
broken = $(foreach switch,$(3),$(1)-$(switch).$(2))

MODEL_SEARCHES := \
    tickets \
    $(call broken,tickets,out_of_order,KEEP_RUN) \
    $(call broken,tickets,stale_epoch,NO_EPOCH_LOOK NO_HELPING) \
    merge merge-PRIORITY merge-ALONE \
    $(call broken,merge,out_of_order,NO_CHALLENGE NO_ROSTER LATE_COUNT) \
    $(call broken,merge,out_of_order,NO_VOUCHED_LIMIT NO_RIVAL_LIMIT) \
    $(call broken,merge-PRIORITY,out_of_order,VOUCH_FOR_ALL NO_WATCHES) \
    $(call broken,merge-ALONE,out_of_order,EARLY_LOOK) \
    reuse reuse-EVICT \
    $(call broken,reuse,lost,NO_SECOND_MOVE) \
    $(call broken,reuse-EVICT,overwritten,NO_PIN_LOOK NO_FLOOR_LOOK NO_VALIDATION) \
    audience \
    $(call broken,audience,gap,NO_MARK) \
    $(call broken,audience,lost,HEAR_JOINING) \
    handover \
    $(call broken,handover,overwritten,LEASES_FIRST NO_MOVES NO_LAST_PINS NO_WORD_LOOK) \
    limits limits-TRANSACTIONS \
    $(call broken,limits,over_limit,NO_SECOND_SURVEY NO_MARGIN) \
    $(call broken,limits,refused_early,NO_VOIDING) \
    $(call broken,limits-TRANSACTIONS,over_limit,NO_START_LOOK) \
    $(call broken,limits-TRANSACTIONS,refused_early,LATE_NOTE) \
    rotation \
    $(call broken,rotation,dropped_early,NO_CURSOR_LOOK PLAIN_FLOOR) \
    $(call broken,rotation,over_limit,NO_GATE NO_RIVAL_LOOK NO_LEASE_LOOK) \
    leases-DEATH-TIMEOUT leases-DEATH-GIVE_BACK leases-TIMEOUT-GIVE_BACK \
    $(call broken,leases-DEATH-TIMEOUT,lost,NO_CONFIRM NO_RESOLVE) \
    $(call broken,leases-DEATH-TIMEOUT,repeated,RETURN_TAKING PLAIN_ACK) \
    transaction \
    $(call broken,transaction,partial,NO_PHASE_LOOK NO_RELOAD NO_RETRY UNDO_ALL) \
    $(call broken,transaction,uncommitted,OPEN_WHEN_PREPARED) \
    event \
    $(call broken,event,lost_wake_up,CLEAR_THEN_WAKE NO_GENERATION NO_SECOND_LOOK) \
    fencing \
    $(call broken,fencing,lost_wake_up,NO_FENCE NO_MEMBARRIER NO_RESTORING NO_LAST_LOOK) \
    room room-POLLED \
    $(call broken,room,lost_wake_up,SILENT_CLEAN_UP SILENT_COMMIT SILENT_UNDO) \
    $(call broken,room-POLLED,lost_wake_up,DRAIN_LAST) \
    relay relay-TWO_WAKERS relay-CROWD \
    $(call broken,relay,lost_wake_up,NO_PASS_ON NO_STAND_IN) \
    $(call broken,relay,late_wake_up,NO_WATCH) \
    $(call broken,relay-CROWD,late_wake_up,ALL_WATCHERS_HALT) \
    doorbell \
    $(call broken,doorbell,lost_wake_up,DISARM_FIRST PLAIN_DISARM) \
    $(call broken,doorbell,lost_wake_up,NO_BELL_GENERATION NO_SECOND_LOOK) \
    $(call broken,doorbell,lost_wake_up,KEEP_PATIENCE LATE_IMPATIENCE) \
    $(call broken,doorbell,misfiled,NO_HIGHER_LANES)

$(BUILD)/models/%.result: models/check $(wildcard models/*.pml models/parts/*.pml) \
    | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@models/check $(@:.result=) >$@

models: $(MODEL_SEARCHES:%=$(BUILD)/models/%.result)
	@cat $^
