//! `IDxcOperationResult`, and `IDxcResult`, which extends it.

use super::OutInterface;
use super::blob::Blob;
use crate::com::{
    Bool, Class, Guid, Hresult, INVALID_ARGUMENT, Iid, Interface, OK, Out, This, VirtualTable, answer, give, guid, put,
};
use hilsa::Diagnostic;

/// `DXC_OUT_KIND`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    None = 0,
    Object = 1,
    Errors = 2,
    Database = 3,
    Hash = 4,
    Listing = 5,
    Preprocessed = 6,
    Reflection = 8,
    RootSignature = 9,
}

struct Output {
    kind: Kind,
    blob: Interface,
    /// The file that the arguments named for it.
    name: Option<String>,
}

pub struct Outcome {
    status: Hresult,
    primary: Kind,
    outputs: Vec<Output>,
}

/// As DXC words them. Those without a position are put down to `input`.
pub fn messages(diagnostics: &[Diagnostic], input: &str) -> String {
    diagnostics.iter().map(|diagnostic| hilsa::dxc::message(diagnostic, input)).collect()
}

impl Outcome {
    pub fn new(status: Hresult, primary: Kind) -> Self {
        Self { status, primary, outputs: Vec::new() }
    }

    /// A success with only this output.
    pub fn of(kind: Kind, blob: Interface) -> Self {
        Self::new(OK, kind).with(kind, blob, None)
    }

    pub fn with(mut self, kind: Kind, blob: Interface, name: Option<&str>) -> Self {
        self.outputs.push(Output { kind, blob, name: name.map(Into::into) });
        self
    }

    pub fn output(&self, kind: Kind) -> Option<(&Interface, Option<&str>)> {
        self.find(kind as u32).map(|output| (&output.blob, output.name.as_deref()))
    }

    fn find(&self, kind: u32) -> Option<&Output> {
        self.outputs.iter().find(|output| output.kind as u32 == kind)
    }

    fn blob(&self, kind: Kind) -> Option<Interface> {
        self.output(kind).map(|output| output.0.clone())
    }
}

impl Class for Outcome {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[(
        interface![status, object, errors, has_output, output, count, kind_at, primary],
        &[guid(0xcedb484a_d4e9_445a_b991_ca21ca157dc2), guid(0x58346cda_dde7_4497_9461_6f87af5e0659)],
    )];
}

methods! {
    fn status(this: &This<Outcome>, out: Out<Hresult>) {
        answer(out, this.status)
    }

    fn object(this: &This<Outcome>, out: OutInterface) {
        answer(out, this.blob(this.primary))
    }

    fn errors(this: &This<Outcome>, out: OutInterface) {
        answer(out, this.blob(Kind::Errors))
    }

    fn output(this: &This<Outcome>, kind: u32, id: Iid, out: OutInterface, name: OutInterface) {
        let output = this.find(kind);
        let given = give(out, || output.ok_or(INVALID_ARGUMENT)?.blob.query(id));
        if name.is_some() {
            put(name, output.filter(|_| given.is_ok()).and_then(|it| it.name.as_deref()).map(Blob::wide));
        }
        given
    }
}

native! {
    fn has_output(this: &This<Outcome>, kind: u32) -> Bool {
        Bool::from(this.find(kind).is_some())
    }

    fn count(this: &This<Outcome>) -> u32 {
        this.outputs.len() as u32
    }

    fn kind_at(this: &This<Outcome>, index: u32) -> u32 {
        this.outputs.get(index as usize).map_or(Kind::None, |output| output.kind) as u32
    }

    fn primary(this: &This<Outcome>) -> u32 {
        this.primary as u32
    }
}
