//! Metadata: where DXIL keeps its entry points, signatures and resources.

use super::bitstream::Header;
use super::read::Reader;
use super::{Attachment, Module, NONE, Span, ValueId};
use crate::Result;

#[derive(Clone, Copy, Debug)]
pub enum Metadata {
    Text(Span<u8>),
    Value(ValueId),
    /// Its items may be [`NONE`].
    Tuple {
        items: Span<u32>,
        is_distinct: bool,
    },
    /// Debug information, which is not kept.
    Other,
}

/// A piece of metadata, or its absence, in which case all questions get empty answers.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    module: &'a Module,
    id: u32,
}

impl<'a> Node<'a> {
    pub fn get(self) -> Option<Metadata> {
        self.module.metadata.get(self.id as usize).copied()
    }

    pub(super) fn id(self) -> u32 {
        self.id
    }

    fn ids(self) -> &'a [u32] {
        if let Some(Metadata::Tuple { items, .. }) = self.get() { &self.module[items] } else { &[] }
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.ids().iter().map(move |&id| self.module.node(id))
    }

    pub fn item(self, index: usize) -> Node<'a> {
        self.module.node(self.ids().get(index).copied().unwrap_or(NONE))
    }

    /// What follows `tag` in a list of tags and values.
    pub fn tagged(self, tag: u32) -> Node<'a> {
        let pair = self.ids().chunks_exact(2).take(64).find(|pair| self.module.node(pair[0]).u32() == Some(tag));
        self.module.node(pair.map_or(NONE, |pair| pair[1]))
    }

    pub fn value(self) -> Option<ValueId> {
        if let Some(Metadata::Value(value)) = self.get() { Some(value) } else { None }
    }

    pub fn u64(self) -> Option<u64> {
        self.module.number(self.value()?)
    }

    pub fn u32(self) -> Option<u32> {
        self.u64().map(|number| number as u32)
    }

    pub fn text(self) -> &'a [u8] {
        if let Some(Metadata::Text(text)) = self.get() { &self.module[text] } else { &[] }
    }
}

impl Module {
    pub fn node(&self, id: u32) -> Node<'_> {
        Node { module: self, id }
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = Node<'_>> + Clone {
        let found = self.named_metadata.iter().find(|&&(own, _)| self[own] == *name.as_bytes());
        found.map_or(&[][..], |&(_, nodes)| &self[nodes]).iter().map(|&id| self.node(id))
    }

    /// The number of a kind of attachment, such as `dx.precise`.
    pub fn attachment_kind(&self, name: &str) -> Option<u32> {
        self.attachment_kinds.iter().find(|&&(_, own)| self[own] == *name.as_bytes()).map(|&(kind, _)| kind)
    }

    pub fn attachments_of(&self, instruction: u32) -> impl Iterator<Item = &Attachment> {
        let first = self.attachments.partition_point(|attachment| attachment.instruction < instruction);
        self.attachments[first..].iter().take_while(move |attachment| attachment.instruction == instruction)
    }
}

impl Reader<'_> {
    pub(super) fn read_metadata(&mut self, header: Header) -> Result<()> {
        let (mut block, mut name) = (self.stream.enter(header), Span::default());
        while let Some(code) = self.stream.next_record(&mut block)? {
            let numbers = self.stream.record().iter().map(|&number| number as u32);
            let metadata = match code {
                1 => Metadata::Text(self.text(0)),
                2 => Metadata::Value(self.value_id(self.field(1)?)),
                3 | 5 => {
                    let items = Span::of_new(&mut self.module.words, numbers.map(|number| number.wrapping_sub(1)));
                    Metadata::Tuple { items, is_distinct: code == 5 }
                }
                4 => {
                    name = self.text(0);
                    continue;
                }
                6 => {
                    let kind = (self.field(0)? as u32, self.text(1));
                    self.module.attachment_kinds.push(kind);
                    continue;
                }
                10 => {
                    self.module.named_metadata.push((name, Span::of_new(&mut self.module.words, numbers)));
                    continue;
                }
                _ => Metadata::Other,
            };
            self.module.metadata.push(metadata);
        }
        Ok(())
    }

    pub(super) fn check_metadata(&self, global_values: u32) -> Result<()> {
        let is_closed = |metadata: &Metadata| match *metadata {
            Metadata::Value(value) => value < global_values,
            Metadata::Tuple { items, .. } => {
                self.module[items].iter().all(|&id| id == NONE || (id as usize) < self.module.metadata.len())
            }
            _ => true,
        };
        if self.module.metadata.iter().all(is_closed) {
            Ok(())
        } else {
            self.error("metadata refers to something that is not defined")
        }
    }

    /// `first` is the function's first instruction.
    pub(super) fn read_attachments(&mut self, header: Header, first: u32) -> Result<()> {
        let (mut block, start) = (self.stream.enter(header), self.module.attachments.len());
        while self.stream.next_record(&mut block)?.is_some() {
            // An even number of fields belongs to the function itself.
            if let Some((&number, pairs)) = self.stream.record().split_first().filter(|(_, pairs)| pairs.len() % 2 == 0)
            {
                if number >= u64::from(self.module.instructions.len() as u32 - first) {
                    return self.error("metadata is attached to an instruction that does not exist");
                }
                let instruction = first + number as u32;
                let attach = |pair: &[u64]| Attachment { instruction, kind: pair[0] as u32, node: pair[1] as u32 };
                self.module.attachments.extend(pairs.chunks_exact(2).take(16).map(attach));
            }
        }
        self.module.attachments[start..].sort_by_key(|attachment| attachment.instruction);
        Ok(())
    }
}
