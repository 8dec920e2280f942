//! Blobs and reflection, called through their virtual tables. A method's number is its place in Microsoft's header.

use super::*;
use std::mem::transmute_copy;

const REFLECTION_11: Guid = (0x8d536ca1, 0x0cca, 0x4956, [0xa8, 0x37, 0x78, 0x69, 0x63, 0x75, 0x55, 0x84]);
const REFLECTION_12: Guid = (0x5a58797d, 0xa72c, 0x478d, [0x8b, 0xa2, 0xef, 0xc6, 0xb0, 0xef, 0xe8, 0x8e]);

const SOURCE: &str = "
    struct Light { float3 direction; int kind; };
    cbuffer Scene : register(b1) { float2 offset = { 1, 2 }; Light lights[3]; };
    Texture2D picture : register(t3);
    SamplerState smooth : register(s2);
    float4 main(float4 position : SV_Position, float2 uv : UV3) : SV_Target1 {
        return picture.Sample(smooth, uv.x + offset);
    }";

/// A pointer to an interface.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Interface(*const *const *const ());

impl Interface {
    fn method<F>(self, number: usize) -> F {
        unsafe { transmute_copy(&*(*self.0).add(number)) }
    }

    fn call<R>(self, number: usize) -> R {
        unsafe { self.method::<winapi_pointer!(fn(Self) -> R)>(number)(self) }
    }

    fn call_with<A, R>(self, number: usize, argument: A) -> R {
        unsafe { self.method::<winapi_pointer!(fn(Self, A) -> R)>(number)(self, argument) }
    }

    /// What a method such as `GetDesc` writes.
    fn description<D>(self, number: usize) -> Result<D, Hresult> {
        written(|out| self.call_with(number, out))
    }

    /// What a method such as `GetInputParameterDesc` writes.
    fn description_of<K, D>(self, number: usize, key: K) -> Result<D, Hresult> {
        written(|out| unsafe { self.method::<winapi_pointer!(fn(Self, K, *mut D) -> Hresult)>(number)(self, key, out) })
    }
}

/// `D` must be valid when it is all zeros.
fn written<D>(call: impl FnOnce(*mut D) -> Hresult) -> Result<D, Hresult> {
    let mut out = MaybeUninit::zeroed();
    let result = call(out.as_mut_ptr());
    if result == OK { Ok(unsafe { out.assume_init() }) } else { Err(result) }
}

/// A description that starts with a name and goes on with numbers.
#[repr(C)]
#[derive(Debug)]
struct Named<const N: usize>(*const c_char, [u32; N]);

impl<const N: usize> Named<N> {
    fn parts(&self) -> (&str, [u32; N]) {
        (unsafe { CStr::from_ptr(self.0) }.to_str().unwrap(), self.1)
    }
}

fn id((a, b, c, d): Guid) -> InterfaceId {
    InterfaceId(a, b, c, d)
}

fn reflect(code: &[u8], interface: Guid) -> Result<Interface, Hresult> {
    written(|out: *mut Interface| unsafe {
        super::super::reflection::reflect(
            code.as_ptr(),
            code.len(),
            Iid(Some(&id(interface))),
            out.cast::<MaybeUninit<_>>().as_mut(),
        )
    })
}

fn reflected(source: &str, profile: &CStr, interface: Guid) -> Interface {
    reflect(&compiled(source, Some(c"main"), profile, [0; 2], null()).unwrap(), interface).unwrap()
}

fn release(object: Interface) -> u32 {
    object.call(2)
}

#[test]
fn a_blob_counts_its_references() {
    let create = |out: *mut Interface| unsafe { blob::create_blob(5, out.cast::<MaybeUninit<_>>().as_mut()) };
    let blob = written(create).unwrap();
    assert_eq!(unsafe { std::slice::from_raw_parts(blob.call::<*const u8>(3), blob.call(4)) }, [0; 5]);
    assert_eq!(blob.description_of::<_, Interface>(0, &id(UNKNOWN)), Ok(blob));
    assert_eq!(blob.description_of::<_, Interface>(0, &id(REFLECTION_11)), Err(NO_INTERFACE));
    assert_eq!([blob.call(1), release(blob), release(blob), release(blob)], [3, 2, 1, 0]);
}

#[test]
fn reflection_needs_a_shader_and_a_known_interface() {
    let code = pixel_shader(SHADER, CompileFlags::empty()).unwrap();
    assert_eq!(reflect(&code, UNKNOWN), Err(NO_INTERFACE));
    assert_eq!(reflect(&code[..8], REFLECTION_11), Err(INVALID_CALL));
    assert_eq!(reflect(&code[..64], REFLECTION_11), Err(FAIL));
    let shader = reflect(&code, REFLECTION_11).unwrap();
    assert_eq!(shader.description_of::<_, Interface>(0, &id(REFLECTION_12)), Err(NO_INTERFACE));
    assert_eq!(shader.description_of::<_, Interface>(0, &id(REFLECTION_11)), Ok(shader));
    assert_eq!([release(shader), release(shader)], [1, 0]);
}

#[test]
fn a_shader_describes_its_bindings_and_signatures() {
    #[repr(C)]
    struct ShaderDescription(u32, Named<36>);
    let shader = reflected(SOURCE, c"ps_5_0", REFLECTION_11);
    let ShaderDescription(version, rest) = shader.description(3).unwrap();
    let (creator, [_, buffers, bindings, inputs, outputs, instructions, ..]) = rest.parts();
    assert_eq!((version, buffers, bindings, inputs, outputs, instructions), (0x50, 1, 3, 2, 1, 3));
    assert!(creator.starts_with("Hilsa"));

    // The type, register, count, flags, return type, dimension and samples.
    let picture: Named<7> = shader.description_of(11, c"picture".as_ptr()).unwrap();
    assert_eq!(picture.parts(), ("picture", [2, 3, 1, 13, 5, 4, u32::MAX]));
    assert_eq!(shader.description_of::<u32, Named<7>>(6, 0).unwrap().parts().0, "smooth");
    assert_eq!(shader.description_of::<u32, Named<7>>(6, 3).unwrap_err(), INVALID_ARGUMENT);
    // The index, register, system value, type, both masks, stream and precision.
    assert_eq!(shader.description_of::<u32, Named<7>>(7, 1).unwrap().parts(), ("UV", [3, 1, 0, 3, 0x103, 0, 0]));
    assert_eq!(shader.description_of::<u32, Named<7>>(8, 0).unwrap().parts(), ("SV_Target", [1, 1, 64, 3, 15, 0, 0]));
    assert_eq!(shader.description_of::<u32, Named<7>>(9, 0).unwrap_err(), INVALID_ARGUMENT);
    assert_eq!(shader.description::<u32>(19), Ok(0xb000));
    release(shader);
}

#[test]
fn direct3d_12_also_gives_a_bindings_space() {
    let source = "RWByteAddressBuffer b : register(u4, space7);
        [numthreads(2, 3, 4)] void main(uint i : SV_GroupIndex) { b.Store(4 * i, asuint((float)(asdouble(i, i) * 3.0L))); }";
    let shader = reflected(source, c"cs_5_1", REFLECTION_12);
    let (_, [_, register, .., space, _]) = shader.description_of::<u32, Named<9>>(6, 0).unwrap().parts();
    assert_eq!((register, space), (4, 7));
    let [mut x, mut y, mut z] = [0u32; 3];
    let thread_group = shader.method::<winapi_pointer!(fn(Interface, *mut u32, *mut u32, *mut u32) -> u32)>(20);
    assert_eq!((unsafe { thread_group(shader, &mut x, &mut y, &mut z) }, x, y, z), (24, 2, 3, 4));
    const REQUIRES_DOUBLES: u64 = 1;
    assert_eq!(shader.call::<u64>(21), REQUIRES_DOUBLES);
    release(shader);
}

#[repr(C)]
struct TypeDescription([u32; 7], *const c_char);

#[test]
fn buffers_lead_to_variables_and_those_to_types() {
    #[repr(C)]
    struct VariableDescription(Named<3>, *const [f32; 2], [u32; 4]);
    let shader = reflected(SOURCE, c"ps_5_0", REFLECTION_11);
    let scene: Interface = shader.call_with(5, c"Scene".as_ptr());
    assert_eq!(shader.call_with::<u32, Interface>(4, 0), scene);
    // The type, the number of variables, the size and the flags.
    assert_eq!(scene.description::<Named<4>>(0).unwrap().parts(), ("Scene", [0, 2, 64, 0]));

    let VariableDescription(offset, default, _) = scene.call_with::<u32, Interface>(1, 0).description(0).unwrap();
    assert_eq!((offset.parts(), unsafe { default.read_unaligned() }), (("offset", [0, 8, 2]), [1.0, 2.0]));
    let lights: Interface = shader.call_with(10, c"lights".as_ptr());
    assert_eq!((scene.call_with(2, c"lights".as_ptr()), lights.call(2)), (lights, scene));

    // The class, type, rows, columns, elements, members and offset.
    let light: Interface = lights.call(1);
    assert_eq!(light.description::<TypeDescription>(0).unwrap().0, [5, 0, 1, 4, 3, 2, 0]);
    let kind: Interface = light.call_with(2, c"kind".as_ptr());
    assert_eq!(kind.description::<TypeDescription>(0).unwrap().0, [0, 2, 1, 1, 0, 0, 12]);
    assert_eq!(light.call_with::<u32, Interface>(1, 1), kind);
    assert_eq!(unsafe { CStr::from_ptr(light.call_with(3, 0u32)) }, c"direction");
    assert_eq!([light.call_with::<_, Hresult>(4, light), light.call_with(4, kind)], [OK, FALSE]);
    release(shader);
}

#[test]
fn a_failed_search_gives_an_object_whose_methods_fail() {
    let shader = reflected(SOURCE, c"ps_5_0", REFLECTION_11);
    let buffer: Interface = shader.call_with(5, c"absent".as_ptr());
    let ty: Interface = buffer.call_with::<u32, Interface>(1, 0).call(1);
    assert_eq!(buffer.description::<Named<4>>(0).unwrap_err(), FAIL);
    assert_eq!(ty.description::<TypeDescription>(0).err(), Some(FAIL));
    assert_eq!(unsafe { CStr::from_ptr(ty.call_with(3, 0u32)) }, c"$Invalid");
    release(shader);
}

#[test]
fn classes_know_their_bases_and_interfaces() {
    let source = "interface Light { float shine(); };
        class Lamp : Light { float level; float shine() { return level; } };
        class Torch : Lamp { float range; };
        Light first, others[2]; Torch torch;
        float main() : SV_Target { return first.shine() + others[1].shine(); }";
    let shader = reflected(source, c"ps_5_0", REFLECTION_11);
    let [others, torch] = [c"others", c"torch"].map(|name| shader.call_with::<_, Interface>(10, name.as_ptr()));
    assert_eq!(shader.call::<u32>(18), 3);
    assert_eq!([others.call_with::<u32, u32>(3, 1), torch.call_with(3, 0u32)], [2, u32::MAX]);
    let torch: Interface = torch.call(1);
    let lamp: Interface = torch.call(6);
    let light: Interface = lamp.call_with(8, 0u32);
    assert_eq!(lamp.call::<u32>(7), 1);
    assert_eq!([torch.call_with::<_, Hresult>(9, lamp), lamp.call_with(9, torch)], [OK, FALSE]);
    assert_eq!([torch.call_with::<_, Hresult>(10, light), torch.call_with(10, lamp)], [OK, FALSE]);
    release(shader);
}

#[test]
fn dxil_is_reflected_too() {
    let code = std::fs::read("../hilsa-formats/tests/data/pixel.dxil").unwrap();
    let shader = reflect(&code, REFLECTION_12).unwrap();
    let buffer: Interface = shader.call_with(5, c"Scene".as_ptr());
    assert_eq!(buffer.description::<Named<4>>(0).unwrap().parts(), ("Scene", [0, 4, 96, 0]));
    assert_eq!(release(shader), 0);
}

#[test]
fn what_hilsa_lacks_says_so() {
    assert_eq!(unsafe { super::super::absent::create_linker(0) }, NOT_IMPLEMENTED);
}
