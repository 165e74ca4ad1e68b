/* Two ranks exchange messages, and say what carried them. It works with any MPI, because it asks
 * the kernel and not the library: how many bytes came through TCP, and which devices are open. */
#define _GNU_SOURCE
#include <dirent.h>
#include <linux/tcp.h>
#include <mpi.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LARGE = 1 << 20, LARGE_TRIPS = 16, SMALL_TRIPS = 100, NAME = 256 };

struct descriptors {
    unsigned long long tcp_bytes;
    int verbs, psm;
};

static struct descriptors inspect(void)
{
    struct descriptors seen = {0, 0, 0};
    DIR *folder = opendir("/proc/self/fd");
    struct dirent *entry;
    while (folder && (entry = readdir(folder))) {
        char target[NAME] = "";
        struct tcp_info info = {0};
        socklen_t size = sizeof info;
        if (readlinkat(dirfd(folder), entry->d_name, target, NAME - 1) < 0)
            continue;
        seen.verbs |= strstr(target, "/dev/infiniband/uverbs") == target;
        seen.psm |= strstr(target, "/dev/ipath") == target || strstr(target, "/dev/hfi1") == target;
        if (getsockopt(atoi(entry->d_name), IPPROTO_TCP, TCP_INFO, &info, &size) == 0)
            seen.tcp_bytes += info.tcpi_bytes_received;
    }
    if (folder)
        closedir(folder);
    return seen;
}

/* Seconds for one message to go one way. */
static double ping_pong(int rank, int bytes, int trips)
{
    static char buffer[LARGE];
    double start = MPI_Wtime();
    int turn;
    for (turn = 0; turn < 2 * trips; turn++) {
        if (turn % 2 == rank)
            MPI_Send(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return (MPI_Wtime() - start) / (2 * trips);
}

/* Before MPI_Init, which a low limit can stop. */
static void print_limit(const char *host)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        printf("ibdoctor-limit host=%s memlock=unlimited\n", host);
    else
        printf("ibdoctor-limit host=%s memlock=%llu\n", host, (unsigned long long)limit.rlim_cur);
    fflush(stdout);
}

static void exchange(int rank, const char *host)
{
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    struct descriptors seen;
    double small, large;
    int length, over_tcp;
    ping_pong(rank, LARGE, 1);
    small = ping_pong(rank, 8, SMALL_TRIPS);
    large = ping_pong(rank, LARGE, LARGE_TRIPS);
    seen = inspect();
    /* Launchers talk TCP too, but only a few kilobytes. */
    over_tcp = seen.tcp_bytes > LARGE * LARGE_TRIPS / 4;
    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = 0;
    printf("ibdoctor-rank host=%s transport=%s us=%.2f Gb/s=%.2f library=%s\n", host,
           over_tcp ? "tcp" : seen.psm ? "psm" : seen.verbs ? "verbs" : "unknown",
           small * 1e6, LARGE * 8e-9 / large, library);
}

int main(int argc, char **argv)
{
    char host[NAME] = "", other[NAME] = "";
    int rank, ranks;
    alarm(argc > 1 ? atoi(argv[1]) : 60);
    gethostname(host, NAME - 1);
    print_limit(host);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks == 2)
        MPI_Sendrecv(host, NAME, MPI_CHAR, 1 - rank, 0, other, NAME, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    if (ranks == 2 && strcmp(host, other) != 0)
        exchange(rank, host);
    else
        printf("ibdoctor-misplaced host=%s ranks=%d\n", host, ranks);
    fflush(stdout);
    MPI_Finalize();
    return 0;
}
