//! The steps and the premises of a shortcut, and what they come to in a few made-up launches.
//!
//! One premise that fails sends a launch to the general build. So only those are made that hold in the
//! made-up launches. That is a guess about speed, and nothing else rests on it.

use std::collections::HashMap;

use cuda_device_abi::{Input, Interval, Operation, Relation, Step};

/// The position of a step.
pub(super) type Node = u16;

/// The fields of an `abi::Shortcut`.
#[derive(Default)]
pub(in crate::link) struct Premises {
    pub(in crate::link) inputs: Vec<Input>,
    pub(in crate::link) steps: Vec<Step>,
    pub(in crate::link) premises: Vec<(Node, Relation, Node)>,
}

/// A kernel that needs more steps gets no shortcut.
const MOST_STEPS: usize = 8000;

/// A made-up launch.
#[derive(Clone, Copy)]
struct Sample {
    /// What its arguments are, by their slots in turn.
    sizes: [i64; 3],
    /// The slot of a buffer that is far longer than that.
    long: Option<u16>,
    /// Whether the arguments that have a sign are below zero.
    is_negative: bool,
}

pub(super) struct Draft {
    made: Premises,
    /// The kernel's setting.
    block: [u32; 3],
    signed: Vec<Input>,
    nodes: HashMap<Step, Node>,
    samples: Vec<Sample>,
    /// For each step, what it is in each sample, and last what it is within in every launch.
    found: Vec<Vec<Interval>>,
}

impl Draft {
    /// `lengths` are the slots of the buffers' lengths, and `signed` the arguments that may be below zero.
    pub(super) fn new(lengths: &[u16], signed: Vec<Input>, block: [u32; 3]) -> Self {
        let sizes = [[12; 3], [96; 3], [96, 24, 6], [6, 96, 24], [24, 6, 96]];
        let longs = lengths.iter().copied().map(Some).chain([None]);
        let samples = longs.flat_map(|long| {
            sizes.map(|sizes| Sample {
                sizes,
                long,
                is_negative: false,
            })
        });
        let negative = Sample {
            sizes: sizes[1],
            long: None,
            is_negative: true,
        };
        let samples = samples.chain((!signed.is_empty()).then_some(negative));
        Self {
            made: Premises::default(),
            block,
            signed,
            nodes: HashMap::new(),
            samples: samples.collect(),
            found: Vec::new(),
        }
    }

    /// Whether steps have been left out, so that no later answer can be trusted.
    pub(super) fn is_full(&self) -> bool {
        self.made.steps.len() >= MOST_STEPS
    }

    pub(super) fn add(&mut self, step: Step) -> Node {
        if let Some(&node) = self.nodes.get(&step) {
            return node;
        }
        if self.is_full() {
            return 0;
        }
        let samples = self.samples.iter().map(Some).chain([None]);
        let found = Vec::from_iter(samples.enumerate().map(|(at, sample)| {
            let input = |index: usize| {
                let input = self.made.inputs[index];
                match sample.is_some_and(|it| it.is_negative) && self.signed.contains(&input) {
                    true => Interval::point(-3),
                    false => made_up(input, sample),
                }
            };
            step.interval(input, |node| self.found[usize::from(node)][at])
        }));
        let always = found[self.samples.len()];
        let constant = Step::Between(always.least, always.most);
        // Any interval that holds in every launch may stand for the step.
        let node = if step != constant && found.iter().all(|&it| it == always) {
            self.add(constant)
        } else {
            self.made.steps.push(step);
            self.found.push(found);
            (self.found.len() - 1) as Node
        };
        self.nodes.insert(step, node);
        node
    }

    pub(super) fn input(&mut self, input: Input) -> Node {
        let inputs = &mut self.made.inputs;
        let index = inputs.iter().position(|&it| it == input);
        let index = index.unwrap_or_else(|| {
            inputs.push(input);
            inputs.len() - 1
        });
        self.add(Step::Input(index))
    }

    /// The threads of a block on an axis.
    pub(super) fn block(&mut self, axis: u8) -> Node {
        match self.block[usize::from(axis)] {
            0 => self.input(Input::Block(axis)),
            fixed => self.between(Interval::point(fixed.into())),
        }
    }

    pub(super) fn between(&mut self, Interval { least, most }: Interval) -> Node {
        self.add(Step::Between(least, most))
    }

    /// `node` plus a constant.
    pub(super) fn plus(&mut self, node: Node, constant: i64, bits: u8) -> Node {
        if constant == 0 {
            return node;
        }
        let constant = self.between(Interval::point(constant));
        self.add(Step::Compute(Operation::Add, node, constant, bits))
    }

    /// The low bits of `node`.
    pub(super) fn truncated(&mut self, node: Node, bits: u8) -> Node {
        let zero = self.between(Interval::point(0));
        self.add(Step::Compute(Operation::Add, node, zero, bits))
    }

    /// What a step is within in every launch.
    pub(super) fn always(&self, node: Node) -> Interval {
        self.found[usize::from(node)][self.samples.len()]
    }

    /// What a step is in each sample, with whether one buffer is long there.
    pub(super) fn sampled(&self, node: Node) -> impl Iterator<Item = (Interval, bool)> {
        let found = self.found[usize::from(node)].iter().copied();
        found.zip(self.samples.iter().map(|it| it.long.is_some()))
    }

    pub(super) fn require(&mut self, a: Node, relation: Relation, b: Node) {
        let premise = (a, relation, b);
        if !self.always(a).always(relation, self.always(b))
            && !self.made.premises.contains(&premise)
        {
            self.made.premises.push(premise);
        }
    }

    /// Drops the steps and the inputs that no premise needs.
    pub(super) fn finish(self) -> Premises {
        let (mut kept, mut places) = (Premises::default(), HashMap::new());
        for &(a, relation, b) in &self.made.premises {
            let [a, b] = [a, b].map(|node| self.keep(node, &mut kept, &mut places));
            kept.premises.push((a, relation, b));
        }
        kept
    }

    fn keep(&self, node: Node, kept: &mut Premises, places: &mut HashMap<Node, Node>) -> Node {
        if let Some(&place) = places.get(&node) {
            return place;
        }
        let mut keep = |node| self.keep(node, kept, places);
        let step = match self.made.steps[usize::from(node)] {
            Step::Input(index) => {
                kept.inputs.push(self.made.inputs[index]);
                Step::Input(kept.inputs.len() - 1)
            }
            step @ Step::Between(..) => step,
            Step::Compute(operation, a, b, bits) => {
                Step::Compute(operation, keep(a), keep(b), bits)
            }
            Step::Unsigned(a, bits) => Step::Unsigned(keep(a), bits),
            Step::Hull(a, b) => Step::Hull(keep(a), keep(b)),
            Step::Meet(a, b) => Step::Meet(keep(a), keep(b)),
            Step::Given(a, relation, b) => Step::Given(keep(a), relation, keep(b)),
            Step::Provided(a, b) => Step::Provided(keep(a), keep(b)),
            Step::Passing(first, step, relation, limit, bits) => {
                Step::Passing(keep(first), keep(step), relation, keep(limit), bits)
            }
            Step::Turns(a, b) => Step::Turns(keep(a), keep(b)),
        };
        let place = kept.steps.len() as Node;
        kept.steps.push(step);
        places.insert(node, place);
        place
    }
}

/// An input in a sample, or in any launch.
fn made_up(input: Input, sample: Option<&Sample>) -> Interval {
    match (input, sample) {
        (Input::Argument { bytes, .. }, None) => Interval::any(8 * bytes),
        (Input::Grid(_), None) => Interval::new(1, i32::MAX.into()),
        (Input::Block(_), None) => Interval::new(1, 1024),
        (Input::Argument { slot, .. }, Some(it)) if it.long == Some(slot) => {
            Interval::point(1 << 28)
        }
        (Input::Argument { slot, offset, .. }, Some(it)) => {
            Interval::point(it.sizes[usize::from(slot + offset / 4) % it.sizes.len()])
        }
        (Input::Grid(_), Some(_)) => Interval::point(8),
        (Input::Block(_), Some(_)) => Interval::point(16),
    }
}
