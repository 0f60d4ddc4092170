//! The mbarrier.
//!
//! A phase that has all its arrivals and bytes is ripe. It completes, and its copies land, only when a
//! thread waits for it, so an arrival or a copy that finds it ripe has skipped that wait.

use std::mem;

use crate::Bug;
use crate::bug::{Site, Who};
use crate::hardware::Space;
use crate::machine::memory::{Request, Transfer};
use crate::machine::{Machine, Wait};
use crate::race::Clock;

/// The bytes that a phase can wait for are fewer.
const BYTE_LIMIT: usize = 1 << 20;
/// The ranks that a clock has for each block.
const RANKS: usize = 1024;

/// An mbarrier in the running block's shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Mbarrier {
    /// Its address.
    pub address: usize,
    /// The arrivals of each phase.
    pub arrivals: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Arrival {
    /// On this block's barrier, expecting so many more bytes.
    Local(u32),
    /// On that of the block with this rank. Only if it `publishes` does it release to the cluster.
    At { rank: u32, publishes: bool },
}

/// What a phase hands on.
#[derive(Clone, Default)]
struct Knowledge {
    /// To each waiter: from arrivals of the same block, and from copies.
    local: Clock,
    /// To each waiter that acquires from the cluster.
    published: Clock,
    /// To the block's later loads: from arrivals of other blocks.
    remote: Clock,
}

#[derive(Default)]
pub(super) struct Phase {
    pub(super) arrived: u32,
    pub(super) expected_bytes: usize,
    pub(super) started_bytes: usize,
    /// Each with all that happens before its start.
    pub(super) copies: Vec<(Transfer, Clock)>,
    /// The last thread that expected bytes.
    pub(super) expecter: Option<(Who, Site)>,
    knowledge: Knowledge,
}

pub(super) struct Object {
    pub(super) id: Mbarrier,
    /// The number of the present phase.
    pub(super) number: u64,
    pub(super) phase: Phase,
    /// Of all complete phases.
    knowledge: Knowledge,
    waiting: Vec<usize>,
    /// The word of a barrier that counts its own loads, and what its last writer knew.
    word: Option<(u32, Clock)>,
}

impl Object {
    pub(super) fn is_ripe(&self) -> bool {
        self.phase.arrived == self.id.arrivals
            && self.phase.expected_bytes == self.phase.started_bytes
    }
}

/// The barriers that a block has used.
#[derive(Default)]
pub(crate) struct Mbarriers {
    pub(super) objects: Vec<Object>,
    /// What its loads may overwrite, because a peer has handed it back.
    pub(super) handed_back: Clock,
}

impl Mbarriers {
    /// Each barrier, and whether it counts its own loads.
    pub(crate) fn list(&self) -> Vec<(Mbarrier, bool)> {
        Vec::from_iter(self.objects.iter().map(|it| (it.id, it.word.is_some())))
    }

    /// The word of a barrier in that list.
    pub(crate) fn word(&self, id: Mbarrier) -> u32 {
        let object = self.objects.iter().find(|it| it.id.address == id.address);
        object.and_then(|it| it.word.as_ref()).map_or(0, |it| it.0)
    }
}

/// A block's place, and a position among its barriers.
pub(super) type Place = (usize, usize);

impl Machine {
    pub(super) fn object(&mut self, (slot, position): Place) -> &mut Object {
        &mut self.blocks[slot].mbarriers.objects[position]
    }

    /// The barrier in the block of this rank, or in the running block.
    fn find_mbarrier(
        &mut self,
        mut id: Mbarrier,
        rank: Option<u32>,
        site: Site,
    ) -> Result<Place, Bug> {
        let mut slot = self.slot;
        self.resolve(&Request {
            space: Space::Shared,
            base: id.address,
            offset: 0,
            width: size_of::<u64>(),
            site,
        })?;
        if let Some(rank) = rank {
            let mapped = self.map_to_peer(id.address, rank, site)?;
            (slot, id.address) = (mapped.0, mapped.1.addr());
        }
        let objects = &mut self.blocks[slot].mbarriers.objects;
        let known = objects.iter().position(|it| it.id.address == id.address);
        if known.is_none() {
            let (phase, knowledge) = Default::default();
            objects.push(Object {
                id,
                number: 0,
                phase,
                knowledge,
                waiting: Vec::new(),
                word: None,
            });
        }
        Ok((slot, known.unwrap_or(objects.len() - 1)))
    }

    /// Judges the phase after a change, and wakes its waiters if it is ripe.
    fn settle(&mut self, place: Place, site: Site) -> Result<(), Bug> {
        self.watchdog.progress();
        let object = self.object(place);
        let Phase {
            arrived,
            expected_bytes,
            started_bytes,
            ..
        } = object.phase;
        if expected_bytes.max(started_bytes) >= BYTE_LIMIT {
            let fault = format!(
                "counts {} bytes, and the limit is 2^20 - 1",
                expected_bytes.max(started_bytes)
            );
            return Err(self.misuse(place, site, &fault, "spread the loads over several phases"));
        }
        if arrived == object.id.arrivals && started_bytes > expected_bytes {
            return Err(self.wrong_bytes(place, site));
        }
        if object.is_ripe() {
            for rank in mem::take(&mut object.waiting) {
                self.blocks[place.0].wake(rank);
            }
        }
        Ok(())
    }

    pub(crate) fn mbarrier_arrive(
        &mut self,
        id: Mbarrier,
        arrival: Arrival,
        site: Site,
    ) -> Result<(), Bug> {
        let (rank, publishes, bytes) = match arrival {
            Arrival::Local(bytes) => (None, false, bytes as usize),
            Arrival::At { rank, publishes } => (Some(rank), publishes, 0),
        };
        let place = self.find_mbarrier(id, rank, site)?;
        if self.object(place).phase.arrived == id.arrivals {
            return Err(self.surplus_arrival(place, site));
        }
        let (who, is_local) = (self.who(self.rank), place.0 == self.slot);
        let clock = self.blocks[self.slot].snapshot(self.rank);
        let phase = &mut self.object(place).phase;
        (phase.arrived, phase.expected_bytes) = (phase.arrived + 1, phase.expected_bytes + bytes);
        if bytes != 0 {
            phase.expecter = Some((who, site));
        }
        if is_local {
            &mut phase.knowledge.local
        } else {
            &mut phase.knowledge.remote
        }
        .join(&clock);
        if publishes {
            phase.knowledge.published.join(&clock);
        }
        self.settle(place, site)?;
        self.step(site)?;
        self.maybe_switch();
        Ok(())
    }

    pub(super) fn add_to_mbarrier(
        &mut self,
        id: Mbarrier,
        rank: u32,
        transfer: Transfer,
        bytes: usize,
    ) -> Result<(), Bug> {
        let site = transfer.site;
        let place = self.find_mbarrier(id, Some(rank), site)?;
        let clock = self.blocks[self.slot].snapshot(self.rank);
        let phase = &mut self.object(place).phase;
        phase.started_bytes += bytes;
        phase.copies.push((transfer, clock));
        self.settle(place, site)
    }

    /// Completes a ripe phase of the running block.
    fn complete_phase(&mut self, place: Place) {
        let Phase {
            copies,
            mut knowledge,
            ..
        } = mem::take(&mut self.object(place).phase);
        // The copies write as a rank that no thread has, so only this barrier tells of them. A block
        // with no spare rank lets the first waiter stand in.
        let spare = RANKS - self.thread_indices.len();
        let rank = place
            .1
            .checked_rem(spare)
            .map_or(self.rank, |index| RANKS - 1 - index);
        if !copies.is_empty() {
            copies
                .into_iter()
                .for_each(|(transfer, clock)| self.land(transfer, rank, &clock));
            let (serial, now) = (self.block().serial, self.block_mut().tick());
            knowledge.local.raise_thread(serial, rank, now);
        }
        let object = self.object(place);
        object.number += 1;
        object.knowledge.local.join(&knowledge.local);
        object.knowledge.published.join(&knowledge.published);
        self.block_mut()
            .mbarriers
            .handed_back
            .join(&knowledge.remote);
    }

    /// Whether the phase of this parity is complete. If not, the thread `waits` or polls.
    pub(crate) fn mbarrier_test(
        &mut self,
        id: Mbarrier,
        parity: u32,
        (waits, cluster): (bool, bool),
        site: Site,
    ) -> Result<bool, Bug> {
        let (place, rank) = (self.find_mbarrier(id, None, site)?, self.rank);
        let object = self.object(place);
        if object.number % 2 == u64::from(parity) {
            if !object.is_ripe() {
                if !waits {
                    return self.poll(site).map(|()| false);
                }
                object.waiting.push(rank);
                self.wait(Wait::Phase { barrier: place.1 }, site);
                return self.idle_step(site).map(|()| self.failure.is_some());
            }
            self.complete_phase(place);
        } else if object.is_ripe() && waits {
            return Err(self.late_wait(place, site));
        }
        let knowledge = self.object(place).knowledge.clone();
        let clock = &mut self.blocks[self.slot].threads[rank].clock;
        clock.join_with(&knowledge.local, Some(&mut self.memo));
        if cluster {
            clock.join(&knowledge.published);
        }
        self.idle_step(site).map(|()| true)
    }

    pub(crate) fn mbarrier_swap_word(
        &mut self,
        id: Mbarrier,
        new: u32,
        site: Site,
    ) -> Result<u32, Bug> {
        let place = self.find_mbarrier(id, None, site)?;
        let (old, clock) = self.object(place).word.take().unwrap_or_default();
        self.thread_mut().clock.join(&clock);
        self.object(place).word = Some((new, self.blocks[self.slot].snapshot(self.rank)));
        self.step(site).map(|()| old)
    }

    /// After a block's last thread. Once the whole cluster has returned, a load in flight is a bug.
    pub(super) fn leave_mbarriers(&mut self) -> Result<(), Bug> {
        let slots = self.cluster_slots();
        if self.blocks[slots.clone()]
            .iter()
            .all(|block| block.live == 0)
        {
            return slots
                .into_iter()
                .try_for_each(|slot| self.check_abandoned(slot));
        }
        Ok(())
    }
}
