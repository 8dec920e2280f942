//! What HLSL 2021 adds to the programs. The notation is that of [`super::forms`].

use super::forms::Forms;
use super::{Base, Stage, Type, Writer};

/// Those of shader model 6.2 get 16-bit types.
pub const PROFILES: [(&str, Stage); 7] = [
    ("ps_6_0", Stage::Pixel),
    ("cs_6_0", Stage::Compute),
    ("vs_6_0", Stage::Vertex),
    ("cs_6_6", Stage::Compute),
    ("gs_6_0", Stage::Geometry),
    ("ps_6_2", Stage::Pixel),
    ("cs_6_2", Stage::Compute),
];

/// Only the last bit field of `Bits` is padding, since DXC's DXIL and SPIR-V disagree on which value one takes.
pub const DECLARATIONS: &str = "\
enum Flags { Low = 1, High = Low << 4, Next };
enum Wide { Far = 0x300000000, Farther };
enum class Mode : uint { First, Second, Third, Fourth };
struct Bits { uint a : 3; int b : 7; Flags c : 8; uint d : 20; int e : 10; uint : 2; void mix(uint v) { a ^= v; e += b; } };
struct Padded { uint a : 5; uint : 3; int b : 9; uint64_t c : 40; };
struct Base { int n; int get(int k) { return k & 7; } int next() { return ++n; } };
struct Derived : Base { int get(uint k) { return next() + (k & 3); } };
int weigh(int a, int b, int c = 5) { return (a & 255) * 7 + (b & 255) * 3 + c; }
int kind(int a) { return 1; }
int kind(uint a) { return 2; }
int kind(float a) { return 3; }
int kind(uint64_t a) { return 4; }
int kind(int64_t a) { return 5; }
namespace kit {
    template <class T> T larger(T a, T b) { return max(a, b); }
    template <> int larger(int a, int b) { return a > b ? b : a; }
    template <class T, int N> T last(vector<T, N> v) { return v[N - 1]; }
    template <uint N> struct Sum { static const uint value = N + Sum<N - 1>::value; };
    template <> struct Sum<0> { static const uint value = 1; };
    template <class T> struct Lanes { static const int value = 1; };
    template <class T, int N> struct Lanes<vector<T, N> > { static const int value = N; };
    template <bool C, class A, class B> struct Choose { using type = A; };
    template <class A, class B> struct Choose<false, A, B> { using type = B; };
    template <int N> using Word = typename Choose<N % 2 == 0, int, uint>::type;
    template <class T> struct Pair {
        T x, y;
        Pair operator+(Pair other) { Pair sum = { x + other.y, y - other.x }; return sum; }
        Pair operator*(bool keeps) { Pair scaled = { x * keeps, y }; return scaled; }
        bool operator<(Pair other) { return any(x < other.y); }
        T operator[](uint index) { return index & 1 ? y : x; }
        T operator()(T other) { return min(x, other); }
        template <class S> S first() { return (S)x; }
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
    "($ * Lanes<float#n>::value)", "($ + sizeof(Bits) - sizeof(uint#n))", "($ + (Low | High))", "(pair($, $) * #b)[#j]",
    "(pair(#I, #I) < pair(#I, #I) ? $ : $)", "pair($, $)($)", "pair(#I % 64, #I).first<float#n>()", "(#B + #B)",
    "($ + 4 * frac(16777217.25))", "($ + 0x1.8p1)", "(#B * 3 - 1)", "kind(#u + #b)", "kind((int)#u + #u)", "kind(#u * 0.5)",
    "kind((int64_t)#u + #u)", "kind((int64_t)#u << #u)", "kind((Word<#n>)#u)", "weigh(#u, #f > 0)",
];
#[rustfmt::skip]
const INTEGERS: Forms = &[
    "(((vector<uint64_t, #n>)#U * 0x9e3779b97f4a7c15ull) >> 29)", "((vector<int64_t, #n>)#I * 100000 / 7)", "last(#U.xx)",
    "(((vector<int64_t, #n>)#I << 20) >> (#U & 63))", "((vector<uint64_t, #n>)#U + 0xffffffff > 0x100000010)",
    "(uint)(Mode)(#j)", "((Mode)(#j) == Mode::Third)", "($ + (1 << 40 >> 37))", "((uint64_t)Farther >> (#u & 63))",
    "((uint64_t)((#b ? 3000000000 : 2) * 5) >> 3)", "(#I / (#U | 1))", "(#U > -2)", "(-8 >> (#I & 3))", "('\\xf0' & $)",
    "((vector<int64_t, #n>)#I % (#U | 1))", "countbits((vector<uint64_t, #n>)#U * 0x100000001)", "((Word<#n>)#u >> 4)",
    "(min((vector<int64_t, #n>)#I << 9, max(5000000000, 7)) >> 9)", "firstbithigh((vector<uint64_t, #n>)#U << 20)",
];
/// Signed ones never overflow, since DXC takes it that they do not.
#[rustfmt::skip]
const SHORT_INTEGERS: Forms = &[
    "((uint16_t#n)$ * (uint16_t#n)$)", "((int16_t#n)$ >> 3)", "((uint16_t#n)$ + 70000)", "((int16_t#n)$ < (uint16_t#n)$)",
    "((int16_t#n)$ / 3)", "((uint16_t#n)$ << (#U & 15))", "((int16_t#n)$ + #U)", "(-(uint16_t#n)$)", "(~(int16_t#n)$)",
    "countbits((uint16_t#n)$)", "min((int16_t#n)$, (int16_t#n)$)", "larger((uint16_t#n)$, (uint16_t#n)$)",
    "asuint16((half#n)(#U & 255))", "((uint16_t#n)$ % ((uint16_t#n)$ | 1))", "sizeof((half)#f * sqrt(2.0))",
];
#[rustfmt::skip]
const HALVES: Forms = &[
    "((half#n)floor(clamp($, -20, 20)) * 0.5 + 3)", "max((half#n)(#I % 64), 1.5h)", "((half#n)(#U & 31) * (int16_t#n)(#I % 8))",
    "abs((half#n)(#I % 64) - (half#n)#B)", "dot((half#n)(#I % 8), (half#n)(#U & 7))", "asfloat16((uint16_t#n)(#U & 0x3f0 | 0x3c00))",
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
    "Padded #s = (Padded)0; #s.c = (uint64_t)#u << 12; #s.b = $; #s.a -= #u; #r = #s.a + #s.b + (int)(#s.c >> 20);",
    "int #s = weigh(bump(#r), bump(#r), bump(#r)); #r += #s;", "Derived #s = { $ & 255 }; #r = #s.get($); #r += #s.n;",
    "[unroll(2)] for (int #s = 0; #s < (#j); #s++) #r += #s + 1;",
    "Bits #s = { #u, $, Next, #u, $, 0 }; #s.mix(#u); #s.d += #u; #r = #s.a + #s.b + #s.c + #s.d + #s.e;",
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
            (2, Base::Int | Base::Uint) if self.has_16bit_types => Some(SHORT_INTEGERS),
            (2, Base::Float) if self.has_16bit_types => Some(HALVES),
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
