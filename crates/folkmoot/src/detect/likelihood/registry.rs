//! The macro that makes one list of families into their modules and a look-up by name.

macro_rules! families {
    ($($module:ident :: $family:ident),+ $(,)?) => {
        $(pub mod $module;)+

        /// The name of every family that is built in and fitted to labels.
        pub const FAMILIES: &[&str] = &[$($module::$family::NAME),+];

        /// The family that is fitted unless another is asked for.
        pub const DEFAULT_FAMILY: &str = FAMILIES[0];

        /// Runs a task on the family with this name.
        pub fn with_family<Task: FamilyTask>(
            name: &str,
            task: Task,
        ) -> Result<Task::Output, $crate::detect::error::DetectError> {
            $(
                if name == $module::$family::NAME {
                    return Ok(task.run::<$module::$family>());
                }
            )+
            Err($crate::detect::error::DetectError::UnknownLikelihood {
                name: name.to_owned(),
                known: FAMILIES,
            })
        }
    };
}

pub(super) use families;
