"""Puts three jobs on a queue, all or none, and works them off. One fails, and comes again."""
import lanebus


def work(job: lanebus.Message) -> None:
    if job.properties.get("flaky") and job.deliveries == 1:
        raise ConnectionError(f"{job.data.decode()} failed")
    print("did", job.data.decode())


with lanebus.connect() as bus:
    bus.create("example.jobs", kind="queue", ack_timeout="30s")
    with bus.producer("example.jobs").transaction() as out:
        out.send(b"upload", properties={"flaky": True})
        out.send(b"notify")
        out.send(b"resize", priority=9)

    for job in bus.consumer("example.jobs").messages(timeout=0):
        try:
            with job:
                work(job)
        except ConnectionError as error:
            print(error)
    bus.delete("example.jobs")
