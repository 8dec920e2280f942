//! Compiles shaders to vector machine code that runs sixteen invocations at once.
//!
//! The IR becomes the lane form, and that becomes machine code through Cranelift or, on x86-64 with AVX2, through a
//! back end with wider vectors. What has no vector code is a call to the runtime.
#![allow(unsafe_code)]

mod builder;
mod cranelift;
mod denormals;
mod filtering;
mod frame;
mod groups;
mod lanes;
mod lower;
mod memory;
mod runner;
mod runtime;
mod spill;
mod texels;
mod words;
#[cfg(all(target_arch = "x86_64", unix))]
mod x86;

pub(crate) const CAN_FLUSH: bool = denormals::CAN_FLUSH;
pub(crate) use groups::{Groups, run};
pub(crate) use memory::Memory;
pub(crate) use runner::Runner;

use crate::batch::Row;
use crate::{Engine, Shader, Stop, allocation};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use frame::Plan;
use hilsa_ir::{Denormals, Op};

/// Takes the frame, the table of addresses, and what the runtime is called with.
type Entry = unsafe extern "C" fn(*mut Row, *const *mut u8, *mut runtime::Context);

/// Offsets into a frame must fit in 31 bits.
const MOST_ROWS: usize = 1 << 22;

/// A shader as machine code.
pub(crate) struct Kernel {
    plan: Plan,
    /// The entry point, and then a hull shader's patch-constant function.
    entries: Vec<Entry>,
    /// In a frame, with those that the back end keeps its registers in.
    rows: usize,
    /// The words of each constant array.
    tables: Vec<Vec<u32>>,
    /// The constants that the code points at.
    _pools: Vec<Box<[Row]>>,
    _pages: Pages,
}

/// Owns the executable memory.
struct Pages(Option<JITModule>);

// SAFETY: the module is not touched again until it is dropped, and its pages belong to no thread.
unsafe impl Send for Pages {}
// SAFETY: a shared reference gives no way to reach the module.
unsafe impl Sync for Pages {}

impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: the only pointers into the code are the entries of the kernel that is being dropped.
            unsafe { module.free_memory() }
        }
    }
}

fn failure(error: impl std::fmt::Display) -> Stop {
    Stop::Unsupported(format!("a shader for which no machine code could be made ({error})"))
}

impl Kernel {
    #[cfg_attr(not(all(target_arch = "x86_64", unix)), allow(unused_mut, unused_variables))]
    pub fn new(shader: &Shader, engine: Engine) -> Result<Kernel, Stop> {
        let (module, mut plan) = (shader.module(), Plan::new(shader));
        let functions = [module.entry].into_iter().chain(module.patch_constant).map(|id| module.function(id));
        let mut codes: Vec<_> = functions.map(|function| lower::lower(module, function, &mut plan)).collect();
        if !codes.iter().all(|code| code.keeps_to_rows(plan.fixed_words, plan.rows())) {
            return Err(failure("an operation has too many operands"));
        }
        let first_free_row = codes.iter_mut().map(|code| spill::spill(code, plan.rows())).fold(0, usize::max);
        if module.interface.properties.denormals != Denormals::Preserve {
            codes.iter_mut().for_each(denormals::flush);
        }
        if first_free_row > MOST_ROWS {
            return Err(Stop::Unsupported("a shader with this much storage".into()));
        }
        let tables = module.arrays.iter().map(table).collect::<Result<_, _>>()?;
        let flags = [("enable_verifier", "false"), ("enable_probestack", "true"), ("probestack_strategy", "inline")];
        let mut pages = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).map_err(failure)?);
        let (mut rows, mut pools, mut ids) = (first_free_row, Vec::new(), Vec::<FuncId>::new());
        for code in &codes {
            let id = pages.declare_anonymous_function(&cranelift::signature(&pages, 3)).map_err(failure)?;
            ids.push(id);
            #[cfg(all(target_arch = "x86_64", unix))]
            if let Some(width) = x86::Width::best(engine) {
                let compiled = x86::compile(code, width, first_free_row)?;
                pages.define_function_bytes(id, 64, &compiled.bytes, &[]).map_err(failure)?;
                rows = rows.max(compiled.rows);
                pools.push(compiled.pool);
                continue;
            }
            cranelift::compile(code, &mut pages, id)?;
        }
        pages.finalize_definitions().map_err(failure)?;
        // SAFETY: both back ends write functions of this signature, in the platform's convention.
        let entry = |id| unsafe { std::mem::transmute::<*const u8, Entry>(pages.get_finalized_function(id)) };
        let entries = ids.into_iter().map(entry).collect();
        Ok(Kernel { plan, entries, rows, tables, _pools: pools, _pages: Pages(Some(pages)) })
    }

    fn has_barriers(&self) -> bool {
        self.plan.sites.iter().any(|site| site.inst.op == Op::Barrier)
    }
}

fn table(array: &hilsa_ir::Array) -> Result<Vec<u32>, Stop> {
    let Some(contents) = &array.contents else { return Ok(Vec::new()) };
    let length = (array.length as usize).saturating_mul(lower::word_places(array.element).count());
    if length > MOST_ROWS * crate::batch::LANES {
        return Err(Stop::Unsupported("a shader with this much storage".into()));
    }
    let words = contents.iter().flat_map(|constant| runtime::to_words(constant.ty, constant.bits));
    let mut table = allocation::zeros(length + 1)?;
    table.iter_mut().zip(words).for_each(|(to, from)| *to = from);
    Ok(table)
}
