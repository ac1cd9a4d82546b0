/* cmocka, and assertions that show the library's error text. All work in a forked child too. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <lanebus.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

/* Fails the running test. Off the main thread it ends the program instead. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define fail_with(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

/* Fails with a printf-style message unless `condition` holds. */
#define check(condition, ...) ((condition) ? (void)0 : fail_with(__VA_ARGS__))

/* For system calls and the like, which return a negative value and set errno. */
#define assert_system(call) check_system((call), #call, __FILE__, __LINE__)

/* For the library's calls. */
#define assert_result(call, expected) check_result((call), (expected), #call, __FILE__, __LINE__)
#define assert_ok(call)               assert_result(call, 0)

/* The call fails with `expected`, and lanebus_last_error() contains each of the further strings. */
#define assert_error(call, expected, ...)                                                          \
    (assert_result(call, expected), assert_contains(lanebus_last_error(), __VA_ARGS__))

/* `text` contains each of the further strings. */
#define assert_contains(text, ...)                                                                 \
    check_contains((text), (const char *const[]){ __VA_ARGS__, NULL }, __FILE__, __LINE__)

void check_system(long result, const char *call, const char *file, int line);
void check_result(long result, long expected, const char *call, const char *file, int line);
void check_contains(const char *text, const char *const parts[], const char *file, int line);

/* cmocka does not tell the analyzer that a failed assertion never returns. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_false
#undef assert_null
#undef assert_non_null
#undef assert_int_equal
#define assert_true(value)     check(value, "false")
#define assert_false(value)    check(!(value), "true")
#define assert_null(value)     assert_false(value)
#define assert_non_null(value) assert_true(value)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#endif

#endif
