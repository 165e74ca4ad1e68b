/* Gives the simulator a real fabric's delays. Preload it before libumad2sim, in a client with one thread.
 *
 * Each answer takes LATENCY_MICROSECONDS, and a node answers one packet at a time. A packet that the simulator
 * drops is reported only after all its time-outs, as the kernel does it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_SIMULATED_FD = 1024, DIRECTED = 0x81, TARGETS = 1 << 20, MOST_HELD = 1024, MILLISECOND = 1000000 };

/* struct ib_user_mad, with the fields of a MAD that name its target. */
struct packet {
	uint32_t agent, status, timeout_ms, retries, length, queue_pair, qkey;
	uint16_t lid;
	uint8_t address[34], version, class, other[5], hops, above[6];
	uint16_t transaction;
	uint8_t middle[112], route[64], tail[64];
};

static struct held { int64_t due; int fd; ssize_t size; struct packet answer; } held[MOST_HELD];
static struct due { int64_t answer, time_out; } due_by_transaction[1 << 16];
static int count, in_the_simulator;
static int64_t latency, free_at[TARGETS];

#define NEXT(name) ({ static typeof(name) *next; next ?: (next = dlsym(RTLD_NEXT, #name)); })

__attribute__((constructor)) static void start(void)
{
	latency = 1000 * atoll(getenv("LATENCY_MICROSECONDS"));
	prctl(PR_SET_TIMERSLACK, 1);
}

static int64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000LL * MILLISECOND + time.tv_nsec;
}

static int64_t *target_of(const struct packet *query)
{
	uint32_t hash = query->lid;
	for (int hop = 1; query->class == DIRECTED && hop <= query->hops; hop++)
		hash = hash * 1000003 + query->route[hop];
	return &free_at[hash % TARGETS];
}

static struct held *soonest(int fd)
{
	struct held *best = NULL;
	for (struct held *each = held; each < held + count; each++)
		if (each->fd == fd && (!best || each->due < best->due))
			best = each;
	return best;
}

ssize_t write(int fd, const void *data, size_t size)
{
	if (fd >= FIRST_SIMULATED_FD) {
		const struct packet *query = data;
		int64_t sent = now(), *target = target_of(query);
		*target = (*target > sent ? *target : sent) + latency;
		due_by_transaction[query->transaction] =
			(struct due){*target, sent + (int64_t)query->timeout_ms * (query->retries + 1) * MILLISECOND};
		in_the_simulator++;
	}
	return NEXT(write)(fd, data, size);
}

static void hold_an_answer(int fd)
{
	struct held *slot = &held[count++];
	slot->fd = fd;
	slot->size = NEXT(read)(fd, &slot->answer, sizeof slot->answer);
	struct due due = due_by_transaction[slot->answer.transaction];
	slot->due = slot->answer.status ? due.time_out : due.answer;
	in_the_simulator--;
}

int poll(struct pollfd *fds, nfds_t number, int milliseconds)
{
	if (number != 1 || fds->fd < FIRST_SIMULATED_FD)
		return NEXT(poll)(fds, number, milliseconds);
	int64_t deadline = milliseconds < 0 ? INT64_MAX : now() + (int64_t)milliseconds * MILLISECOND;
	for (;;) {
		struct held *next = soonest(fds->fd);
		int64_t time = now(), wait = (next && next->due < deadline ? next->due : deadline) - time;
		if (wait <= 0) {
			fds->revents = next && next->due <= time ? POLLIN : 0;
			return fds->revents != 0;
		}
		if (!in_the_simulator)
			nanosleep(&(struct timespec){0, wait < MILLISECOND ? wait : MILLISECOND}, NULL);
		else if (NEXT(poll)(fds, 1, 1) > 0)
			hold_an_answer(fds->fd);
	}
}

ssize_t read(int fd, void *data, size_t size)
{
	struct held *next = soonest(fd);
	if (!next)
		return NEXT(read)(fd, data, size);
	size = size < (size_t)next->size ? size : (size_t)next->size;
	memcpy(data, &next->answer, size);
	*next = held[--count];
	return size;
}
