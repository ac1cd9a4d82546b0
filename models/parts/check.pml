/* A fault is a variable that stays 0. It only puts its name in the text of a failed assertion. */
#define FAULT                   hidden byte
#define check(fault, condition) assert(fault || (condition))

/* The body of a process that checks every state. */
#define never_be(fault, condition) atomic { (condition) -> check(fault, false) }

#define BIT(n)       (1 << (n))
#define MAX(a, b)    ((a) > (b) -> (a) : (b))
#define excess(a, b) ((a) > (b) -> (a) - (b) : 0)

/* An `if` with no `else`. */
#define when(condition) if :: else :: (condition) ->
