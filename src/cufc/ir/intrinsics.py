"""Every function of the device headers that the IR may name, with what it does besides computing.

Passes ask for effects here, and never judge a function by its spelling. The verifier refuses a
name that has no row.
"""

from enum import Flag, auto


class Effect(Flag):
    NONE = 0  # the result follows from the values of the arguments
    READS = auto()  # through an address among its arguments
    WRITES = auto()  # likewise
    KEEPS_ADDRESS = auto()  # its result holds an address among its arguments
    ATOMIC = auto()
    COHERENT = auto()  # running threads see each other's stores through it, with no barrier
    ORDERS = auto()  # no load or store may move across it
    FENCES = auto()  # the thread's earlier stores reach threads that do not wait with it
    WAITS = auto()  # for other threads
    PER_THREAD = auto()  # the result depends on which thread asks
    TIMED = auto()  # it reads a clock or lets time pass, so no two calls are alike
    ALLOCATES = auto()
    STOPS = auto()  # it may end the kernel
    DIVIDES = auto()  # by its last argument, so it may trap
    NUMBERED = auto()  # the result is that of the team or the thread which a model says is asking
    CHECKS = auto()  # it keeps the sanitizer's records, and may report a finding


# Only a thread that knows its place in a block can make such a call.
NEEDS_THREAD = Effect.WAITS | Effect.PER_THREAD
# With one of these, it matters how many times a call is made.
UNREPEATABLE = ~(
    Effect.READS | Effect.KEEPS_ADDRESS | Effect.PER_THREAD | Effect.DIVIDES | Effect.CHECKS
)

# Families whose members take the same arguments, for the passes that take a call apart.
BARRIERS = ("syncthreads", "syncthreads_count", "syncthreads_and", "syncthreads_or")  # of a block
SHUFFLES = ("shfl", "shfl_up", "shfl_down", "shfl_xor")
MASKED_SHUFFLES = ("shfl_sync", "shfl_up_sync", "shfl_down_sync", "shfl_xor_sync")
VOTES = (
    "activemask", "ballot", "allthread", "anythread", "ballot_sync", "all_sync", "any_sync",
    "match_any_sync",
)  # fmt: skip
PLAIN_LOADS, COHERENT_LOADS = ("ldg", "ldca", "ldcs", "ldlu"), ("ldcg", "ldcv")
PLAIN_STORES, COHERENT_STORES = ("stwb", "stcs"), ("stcg", "stwt")
# One for each operator of a reduction. They have no result.
_REDUCING = "add multiply max min iand ior ieor all any same".split()
COMPOSED_ATOMICS = tuple(f"atomically::{operator}" for operator in _REDUCING)
_INDIVISIBLE = """exchange add subtract_from multiply divide divide_into max min iand ior ieor
    all any same differ""".split()
# Of the statements that a directive makes atomic. Each gives the old value.
ATOMIC_STATEMENTS = tuple(
    f"atomic::{name}" for name in ("read", "accumulate", "compare", *_INDIVISIBLE)
)


def _marks(names: str) -> tuple[str, ...]:
    """`transforms/threads/` replaces these."""
    return tuple(f"threads::{name}" for name in names.split())


_OWN_NUMBERS = _marks("team thread thread_at")
_COUNTS = _marks("teams threads threads_at limit default level active_level is_active")
# By these, code can tell its teams and threads apart.
OF_THREADS = (*_OWN_NUMBERS, *_COUNTS, *_marks("set_default"))
USUAL_TEAMS = 512  # that it then has, if it names no count
OF_FRAGMENTS = (
    "wmma::offset",
    *(
        f"wmma::{shape}::{name}"
        for shape in ("m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4")
        for name in ("load_a", "load_b", "load_c", "store", "multiply")
    ),
)
GENERATORS = ("xorwow", "mrg32k3a", "philox4_32_10")
_QUICK_DRAWS = """curand curand_uniform curand_uniform_double curand_normal curand_normal_double
    curand_log_normal curand_log_normal_double""".split()
_WITH_LOOPS = """curand_init curand_poisson
    skipahead skipahead_sequence skipahead_subsequence""".split()
OF_RANDOM_NUMBERS = (*_QUICK_DRAWS, *_WITH_LOOPS)  # as in the source
OF_GENERATORS = tuple(f"random::{each}::{f}" for each in GENERATORS for f in OF_RANDOM_NUMBERS)
HAVE_LOOPS = tuple(f"random::{each}::{f}" for each in GENERATORS for f in _WITH_LOOPS)

_NUMBERS = """
    abs aimag conjg cmplx aint anint nint ceiling floor rint dim dprod max min sign huge power
    whole_power sqrt rsqrt cbrt hypot exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan cotan
    asin acos atan atan2 sinh cosh tanh asinh acosh atanh sind cosd tand asind acosd atand atan2d
    sinpi cospi erf erfc erfc_scaled erfinv erfcinv normcdf normcdfinv gamma log_gamma bessel_j0
    bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn fraction spacing rrspacing exponent scale
    set_exponent nearest isnan ieee_is_finite ieee_fma
    round_down toward
    fast_sin fast_cos fast_tan fast_exp fast_exp10 fast_log fast_log2 fast_log10 fast_saturate
    fast_pow fast_divide
"""
_ROUNDED = tuple(
    f"{operation}_{mode}"
    for operation in """add sub mul div sqrt rcp int uint ll ull to_float to_double uint_to_float
        uint_to_double ull_to_float ull_to_double""".split()
    for mode in ("rn", "rz", "ru", "rd")
)
_OF_LIBM = """
    ceil logb ilogb llround remainder ldexp signbit fma_rz fma_ru fma_rd on_device sad usad umul24
""".split()
_WITH_TWO_RESULTS = ("frexp", "modf", "remquo")
OF_MATH_LIBRARY = (*_ROUNDED, *_OF_LIBM, *_WITH_TWO_RESULTS)  # few kernels need their header
_BITS = """
    inot shiftl shifta shiftr ishft ishftc dshiftl dshiftr merge_bits mvbits ibset ibclr btest
    ibits maskl maskr popcnt poppar leadz trailz ffs brev bge bgt ble blt mulhi umulhi mul24
    float_as_int int_as_float double_as_long long_as_double high_word low_word from_words
"""
_ATOMICS = """
    atomicadd atomicsub atomicmax atomicmin atomicexch atomicand atomicor atomicxor atomicinc
    atomicdec atomiccas atomicaddreal4x2 atomicaddreal4x4
"""
# Lowering spells these as conversions and operators. Their rows serve questions about the source.
_OPERATORS = """
    int int2 int8 real float dble dcmplx logical merge iand ior ieor len_trim lge lgt lle llt
    index scan verify adjustl adjustr on_device_of_type device::is_host device::number device::count
    device::tick
"""
_OF_FORMATS = "begin put_integer put_real put_logical begin_text put_letter finish"
_OF_WARPS = (*SHUFFLES, *MASKED_SHUFFLES, *VOTES)
_UPDATES = Effect.READS | Effect.WRITES

_ROWS: list[tuple[str | tuple[str, ...], Effect]] = [
    (_NUMBERS, Effect.NONE),
    ((*_ROUNDED, *_OF_LIBM), Effect.NONE),
    (_BITS, Effect.NONE),
    (_OPERATORS, Effect.NONE),
    ("ichar achar compare_text", Effect.NONE),
    ("op::latest::apply op::at_max::apply op::at_min::apply", Effect.NONE),
    ("mod modulo round_up trips", Effect.DIVIDES),
    (("sincos", "sincospi", *_WITH_TWO_RESULTS), Effect.WRITES),
    ("lower extent stride pointer_stride dynamic_shared", Effect.NONE),
    ("describe wrap_address", Effect.KEEPS_ADDRESS),
    ("copy_bytes", _UPDATES),
    ("reserve", Effect.ALLOCATES | Effect.STOPS),
    ("stop", Effect.STOPS),
    (tuple(f"format::{name}" for name in _OF_FORMATS.split()), _UPDATES | Effect.STOPS),
    (PLAIN_LOADS, Effect.READS),
    (COHERENT_LOADS, Effect.READS | Effect.COHERENT),
    (PLAIN_STORES, Effect.WRITES),
    (COHERENT_STORES, Effect.WRITES | Effect.COHERENT),
    (_ATOMICS, _UPDATES | Effect.ATOMIC | Effect.COHERENT),
    (COMPOSED_ATOMICS, _UPDATES | Effect.ATOMIC | Effect.COHERENT),
    (ATOMIC_STATEMENTS[:1], Effect.READS | Effect.ATOMIC | Effect.COHERENT),
    (ATOMIC_STATEMENTS[1:], _UPDATES | Effect.ATOMIC | Effect.COHERENT),
    (tuple(f"atomic::after::{name}" for name in _INDIVISIBLE), Effect.NONE),
    ("threadfence threadfence_block threadfence_system", Effect.ORDERS | Effect.FENCES),
    ("pipelinememcpyasync", _UPDATES | Effect.ORDERS),
    ("pipelinecommit pipelinewaitprior", Effect.ORDERS),
    ((*BARRIERS, "syncwarp", "syncgrid", "synccluster"), Effect.WAITS | Effect.ORDERS),
    (_OF_WARPS, Effect.WAITS | Effect.PER_THREAD),
    ("match_all_sync", Effect.WAITS | Effect.PER_THREAD | Effect.WRITES),
    (OF_FRAGMENTS, NEEDS_THREAD | _UPDATES | Effect.STOPS),
    ("wmmaloadmatrix wmmastorematrix wmmamatmul", NEEDS_THREAD | _UPDATES),  # as in the source
    ((*OF_RANDOM_NUMBERS, *OF_GENERATORS), _UPDATES),
    ("this_grid this_thread_block this_warp this_cluster", Effect.PER_THREAD),
    (
        "cluster_map_shared_rank",
        _UPDATES | Effect.PER_THREAD | Effect.KEEPS_ADDRESS | Effect.COHERENT,
    ),
    ("clock64 globaltimer nanosleep device::seconds", Effect.TIMED),
    ("gpu_time", Effect.TIMED | Effect.WRITES),
    ((*_OWN_NUMBERS, *_marks("is_chosen is_in_first_team")), Effect.NUMBERED),
    ((*_COUNTS, *_marks("seen unseen divided of_first")), Effect.NONE),
    (_marks("set_default ignore barrier enter leave"), Effect.ORDERS),
    (_marks("ready in_turn keeps_order order_starts order_ends unsplit"), Effect.ORDERS),
    (_marks("lock try_lock unlock reset_lock"), _UPDATES | Effect.ATOMIC | Effect.COHERENT),
    (tuple(f"threads::combine::{each}" for each in _REDUCING), _UPDATES),
    # What the sharing of loops among gangs, and within a team, makes.
    ("index_after limit_of_gang", Effect.DIVIDES),
    ("threads_take_turns", Effect.NONE),
    ("team::part_for team::trips team::trip_of team::bytes_for team::believed", Effect.NONE),
    ("team::is_leader team::is_first_part team::rounds", Effect.PER_THREAD),
    ("team::first_index team::index team::trip_to_prefetch", Effect.PER_THREAD),
    ("team::prefetch", Effect.NONE),
    ("team::reserve", Effect.ALLOCATES | Effect.STOPS | Effect.KEEPS_ADDRESS),
    ("team::memory team::shared_memory team::of_thread", Effect.PER_THREAD | Effect.KEEPS_ADDRESS),
    ("team::sync", Effect.WAITS | Effect.ORDERS),
    ("team::broadcast", Effect.WAITS | Effect.ORDERS | _UPDATES),
    (tuple(f"team::total<cufc::op::{each}>" for each in _REDUCING), Effect.WAITS | Effect.ORDERS),
    # What the CPU's passes make.
    ("any_thread", Effect.WAITS),
    ("cpu::take_turns", Effect.WAITS | Effect.ORDERS),
    ("value_at across::first_of", Effect.READS),
    ("clamped", Effect.NONE),
    ("alone::atomicadd", _UPDATES),
    (tuple(f"across::{name}" for name in _OF_WARPS), _UPDATES),
    ("across::group_of_thread_block across::group_of_warp", Effect.NONE),
    # What -Mbounds, -Mchkptr and -Ktrap add.
    ("check::that check::stop_if_noted", Effect.STOPS),
    ("check::within check::is_attached check::note check::note_fit check::copy", Effect.NONE),
    ("check::on_host::within check::on_host::min check::on_host::max", Effect.NONE),
    ("check::is_zero check::is_finite check::grade check::of_grade", Effect.NONE),
    # What --sanitize adds.
    ("sanitize::axis sanitize::dynamic sanitize::dynamic_shared checked::differs", Effect.NONE),
    ("sanitize::view_of sanitize::own sanitize::shared sanitize::data_of", Effect.KEEPS_ADDRESS),
    ("checked::first_of sanitize::result_view", Effect.KEEPS_ADDRESS),
    ("checked::load checked::load_at_rest", Effect.CHECKS | Effect.READS),
    ("checked::store", Effect.CHECKS | Effect.WRITES),
    ("checked::store_volatile", Effect.CHECKS | Effect.WRITES | Effect.COHERENT),
    ("checked::reach checked::peek checked::locate", Effect.CHECKS | Effect.KEEPS_ADDRESS),
    ("checked::escaped checked::lent", Effect.CHECKS | Effect.KEEPS_ADDRESS),
    ("checked::offset checked::used checked::missing", Effect.CHECKS),
    ("checked::conform checked::suffice checked::divisor checked::step", Effect.CHECKS),
    ("checked::begin_actor checked::describe_loop sanitize::fence", Effect.CHECKS),
    ("sanitize::arrive sanitize::pass_barrier sanitize::go_past", Effect.CHECKS),
    ("sanitize::enter_call sanitize::leave_call", Effect.CHECKS),
    ("sanitize::enter_loop sanitize::begin_iteration sanitize::leave_loop", Effect.CHECKS),
]
EFFECTS = {
    name: effects
    for names, effects in _ROWS
    for name in (names.split() if isinstance(names, str) else names)
}


def effects_of(name: str) -> Effect:
    """Takes the name of an `ir.Intrinsic`, or of an elemental or device signature."""
    return EFFECTS[name]
