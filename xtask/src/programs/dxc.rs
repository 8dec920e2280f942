//! What HLSL 2021 adds to the programs. The notation is that of [`super::forms`].

use super::forms::Forms;
use super::{Base, Stage, Type, Writer};

pub const PROFILES: [(&str, Stage); 5] = [
    ("ps_6_0", Stage::Pixel),
    ("cs_6_0", Stage::Compute),
    ("vs_6_0", Stage::Vertex),
    ("cs_6_6", Stage::Compute),
    ("gs_6_0", Stage::Geometry),
];

pub const DECLARATIONS: &str = "\
enum Flags { Low = 1, High = Low << 4, Next };
enum class Mode : uint { First, Second, Third, Fourth };
struct Bits { uint a : 3; int b : 7; uint : 2; Flags c : 8; uint d : 20; int e : 12; void mix(uint v) { a ^= v; e += b; } };
namespace kit {
template <class T> T larger(T a, T b) { return max(a, b); }
template <> int larger(int a, int b) { return a > b ? b : a; }
template <class T, int N> T last(vector<T, N> v) { return v[N - 1]; }
template <uint N> struct Sum { static const uint value = N + Sum<N - 1>::value; };
template <> struct Sum<0> { static const uint value = 1; };
template <class T> struct Lanes { static const int value = 1; };
template <class T, int N> struct Lanes<vector<T, N> > { static const int value = N; };
template <class T> struct Pair {
    T x, y;
    Pair operator+(Pair other) { Pair sum = { x + other.y, y - other.x }; return sum; }
    template <class S> Pair operator*(S by) { Pair scaled = { x * by, y }; return scaled; }
    T operator[](uint index) { return index & 1 ? y : x; }
};
template <class T> Pair<T> pair(T x, T y) { Pair<T> made = { x, y }; return made; }
template <class T> T bump(inout T counter) { return counter += 1; }
}
using namespace kit;
";

/// For any type but `bool`.
#[rustfmt::skip]
const NUMBERS: Forms = &[
    "larger($, $)", "(pair($, $) + pair($, $))[#u]", "kit::pair($, $)[#j]", "($ + Sum<#n>::value)",
    "($ * Lanes<float#n>::value)", "($ + sizeof(Bits) - sizeof(uint#n))", "($ + (Low | High))",
];
#[rustfmt::skip]
const INTEGERS: Forms = &[
    "(((vector<uint64_t, #n>)#U * 0x9e3779b97f4a7c15ull) >> 29)", "((vector<int64_t, #n>)#I * 100000 / 7)", "last(#U.xx)",
    "(((vector<int64_t, #n>)#I << 20) >> (#U & 63))", "((vector<uint64_t, #n>)#U + 0xffffffff > 0x100000010)",
    "(uint)(Mode)(#j)", "((Mode)(#j) == Mode::Third)", "($ + (1 << 40 >> 37))",
];

/// The forms whose operators would short-circuit, each with the one that takes its place.
const LANEWISE: [(&str, &str); 4] = [
    (
        "((double#n)$ < (double#n)$ ? (double#n)$ : (double#n)$)",
        "select((double#n)$ < (double#n)$, (double#n)$, (double#n)$)",
    ),
    ("(#B ? $ : $)", "select(#B, $, $)"),
    ("($ && $)", "and($, $)"),
    ("($ || $)", "or($, $)"),
];

/// `#r` is a new `int`, and `#s` another new name.
#[rustfmt::skip]
const STATEMENTS: Forms = &[
    "Bits #s = { #u, $, 0, Next, #u, $ }; #s.mix(#u); #s.d += #u; #r = #s.a + #s.b + #s.c + #s.d + #s.e;",
    "Bits #s = (Bits)0; #s.b = $; #s.e = (#s.a = #u) - #s.b--; #r = #s.e * #s.b;",
    "bool #s = #b && bump(#r) > 0 || bump(#r) > 1; #r += 4 * #s;", "int #s = #b ? bump(#r) : $; #r = #r * 3 + #s;",
    "switch (#j) { case 0: #r += $; case 2: #r += 2; if (#b) break; default: #r *= 3; break; case 1: #r = $; }",
    "for (int #r = 0; #r < 2; #r++) kept.i += #r; if (int #s = $) #r = #s;",
    "switch ((Mode)(#j)) { case Mode::First: #r = 5; case Mode::Fourth: #r += $; }",
];

impl Writer {
    /// One of the new forms for this type, at times.
    pub(super) fn dxc_forms(&mut self, ty: Type) -> Option<Forms> {
        match (self.is_dxc.then(|| self.random.u8(..12))?, ty.base) {
            (0, Base::Int | Base::Uint) => Some(INTEGERS),
            (0 | 1, Base::Float | Base::Int | Base::Uint) => Some(NUMBERS),
            _ => None,
        }
    }

    pub(super) fn in_dialect(&self, form: &'static str) -> &'static str {
        LANEWISE.iter().find(|entry| self.is_dxc && entry.0 == form).map_or(form, |entry| entry.1)
    }

    pub(super) fn dxc_statement(&mut self) {
        let (result, spare, ty) = (self.new_name("x"), self.new_name("s"), Base::Int.vector(1));
        let form = self.pick(STATEMENTS).replace("#r", &result).replace("#s", &spare);
        let line = self.fill(&form, ty, 1);
        self.line(&format!("int {result} = 0; {line}"));
        self.declare(&result, ty, true);
    }
}
