/* Preloaded into the program under test. Before each call that changes a file or talks to a
 * server, it writes "NAME PATH\n" to the socket that is its standard input, and waits for one
 * byte: 'g' to go on, or 'e' to fail with EIO. Only one such call is under way at a time. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* The engine commits every 200 ms. For a small input to have many commits, a step's thread finds
 * that 250 ms have passed whenever it looks, until its next sync or commit. With REAL_TIME
 * set, it does not. */
static __thread long long haste;

int clock_gettime(clockid_t clock, struct timespec *time) {
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock, time);
    if (getenv("REAL_TIME")) return result;
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    if (clock == CLOCK_MONOTONIC && (!strcmp(thread, "batch-job") || !strcmp(thread, "batch-partition"))) {
        haste += 250000000;
        time->tv_sec += (time->tv_nsec + haste) / 1000000000;
        time->tv_nsec = (time->tv_nsec + haste) % 1000000000;
    }
    return result;
}

static int may(const char *name, int fd, const char *path) {
    char link[32], target[PATH_MAX] = "", answer = 0;
    if (!path) {
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        path = readlink(link, target, sizeof target - 1) < 0 ? "" : target;
    }
    if (!strcmp(name, "sync") || !strcmp(name, "commit")) haste = 0;
    dprintf(STDIN_FILENO, "%s %s\n", name, path);
    while (read(STDIN_FILENO, &answer, 1) < 0 && errno == EINTR) {}
    if (!answer) _exit(99);
    errno = EIO;
    return answer == 'g';
}

static int is_file(int fd) {
    struct stat status;
    return fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

static int is_tcp(int fd) {
    int domain = 0;
    socklen_t size = sizeof domain;
    return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 && domain == AF_INET;
}

/* PostgreSQL ends a query with a NUL, and MySQL does not. */
static int is_commit(const char *bytes, size_t size) {
    if (size > 0 && bytes[size - 1] == 0) size--;
    return size == 11 && memcmp(bytes + 5, "COMMIT", 6) == 0;
}

#define TRACE(type, function, parameters, arguments, traced, name, fd, path) \
    type function parameters {                                               \
        type(*real) parameters = dlsym(RTLD_NEXT, #function);                \
        if (!(traced)) return real arguments;                                \
        pthread_mutex_lock(&turn);                                           \
        type result = may(name, fd, path) ? real arguments : -1;             \
        pthread_mutex_unlock(&turn);                                         \
        return result;                                                       \
    }

TRACE(int, fsync, (int fd), (fd), 1, "sync", fd, NULL)
TRACE(int, fdatasync, (int fd), (fd), 1, "sync", fd, NULL)
TRACE(int, rename, (const char *from, const char *to), (from, to), 1, "rename", -1, to)
TRACE(int, unlink, (const char *path), (path), 1, "unlink", -1, path)
TRACE(int, ftruncate64, (int fd, off64_t size), (fd, size), 1, "truncate", fd, NULL)
TRACE(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size),
      is_file(fd), "write", fd, NULL)
TRACE(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), (fd, bytes, size, at),
      1, "page", fd, NULL)
TRACE(ssize_t, send, (int fd, const void *bytes, size_t size, int flags), (fd, bytes, size, flags),
      is_tcp(fd), is_commit(bytes, size) ? "commit" : "send", fd, "")
