// Preloaded before etnaviv's shim. The driver lists its cores and its counters until the kernel says stop, which the
// shim never does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

enum { DRM = 'd', GET_PARAM = 0x40, QUERY_DOMAIN = 0x4a, LAST_DOMAIN = 0xff };

struct parameter {
    uint32_t core, name;
    uint64_t value;
};

struct domain {
    uint32_t core;
    uint8_t next;
};

int ioctl(int file, unsigned long request, void *argument) {
    int is_drm = (request >> 8 & 0xff) == DRM, number = request & 0xff;
    if (is_drm && number == GET_PARAM && ((struct parameter *)argument)->core > 0) {
        ((struct parameter *)argument)->value = 0;
        return 0;
    }
    if (is_drm && number == QUERY_DOMAIN) {
        ((struct domain *)argument)->next = LAST_DOMAIN;
        return 0;
    }
    int (*shim)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl");
    return shim(file, request, argument);
}
