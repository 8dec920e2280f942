//! Telling the options that the user gave from those that have their defaults.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

/// A group of options, with the long names of those that are on the command line.
pub struct Given<T> {
    options: T,
    names: Vec<String>,
}

impl<T> Given<T> {
    /// The first of the given names that `is_wanted`.
    pub fn find<'a>(&'a self, is_wanted: impl Fn(&'a str) -> bool) -> Option<&'a str> {
        self.names.iter().map(String::as_str).find(|name| is_wanted(name))
    }
}

impl<T> std::ops::Deref for Given<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.options
    }
}

impl<T: Args> FromArgMatches for Given<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let group = T::augment_args(Command::new(""));
        let is_given = |arg: &&clap::Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
        let names = group.get_arguments().filter(is_given).filter_map(|arg| arg.get_long().map(String::from)).collect();
        Ok(Self { options: T::from_arg_matches(matches)?, names })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl<T: Args> Args for Given<T> {
    fn augment_args(command: Command) -> Command {
        T::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        T::augment_args_for_update(command)
    }
}
