// These functions run before a sanitizer has started, so this file is built without one. It is always optimised: only
// through a tail call does ThreadSanitizer see that libzmq is the caller.
#include "server/transport/malloc_hook.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void *malloc_function(size_t bytes);
typedef void free_function(void *block);

// A sanitizer's, which dlsym would miss if it is linked statically. Otherwise NULL.
malloc_function sanitizer_malloc __asm__("__interceptor_malloc") __attribute__((weak));
free_function sanitizer_free __asm__("__interceptor_free") __attribute__((weak));

static malloc_function *_Atomic next_malloc;
static free_function *_Atomic next_free;
static const struct malloc_hook *_Atomic installed;
static uintptr_t zmq_code, zmq_code_bytes;

static int find_zmq_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = strrchr(object->dlpi_name, '/');
    if (!name || strncmp(name, "/libzmq", strlen("/libzmq")) != 0)
        return 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            zmq_code = object->dlpi_addr + part->p_vaddr;
            zmq_code_bytes = part->p_memsz;
        }
    }
    return 1;
}

void malloc_hook_set(const struct malloc_hook *hook)
{
    if (hook)
        dl_iterate_phdr(find_zmq_code, NULL);
    installed = hook;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
void *malloc(size_t bytes)
{
    const struct malloc_hook *hook = installed;
    // Any other caller might pass the block to realloc, or keep it for long.
    bool is_frame = hook && bytes >= hook->least_bytes && bytes <= hook->most_bytes &&
                    (uintptr_t)__builtin_return_address(0) - zmq_code < zmq_code_bytes;
    void *block = is_frame ? hook->take(bytes) : NULL;
    if (block)
        return block;
    if (!next_malloc)
        next_malloc = sanitizer_malloc ? sanitizer_malloc : (malloc_function *)dlsym(RTLD_NEXT, "malloc");
    return next_malloc(bytes);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
void free(void *block)
{
    const struct malloc_hook *hook = installed;
    if (!block)
        return;
    if (hook && (uintptr_t)block >= (uintptr_t)hook->begin && (uintptr_t)block < (uintptr_t)hook->end) {
        hook->give_back(block);
        return;
    }
    if (!next_free)
        next_free = sanitizer_free ? sanitizer_free : (free_function *)dlsym(RTLD_NEXT, "free");
    next_free(block);
}
