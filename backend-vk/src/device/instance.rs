//! The loader, the instance and the validation layer, which all come before any GPU is chosen.

use crate::convert::OrBackend;
use ash::{ext, khr, vk};
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use tercet_renderer_core::backend::{BackendError, BackendResult, Overrides};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Every kind of surface is asked for, because a device opened without a window can be given one later.
const OPTIONAL_EXTENSIONS: [&CStr; 9] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    khr::android_surface::NAME,
    ext::metal_surface::NAME,
    khr::portability_enumeration::NAME,
    ext::debug_utils::NAME,
];

/// Never unloaded: drivers leave threads and exit handlers behind.
static LOADER: LazyLock<Result<ash::Entry, String>> = LazyLock::new(|| {
    // SAFETY: this runs the system loader's initialisers, which any Vulkan program has to trust.
    unsafe { ash::Entry::load() }.map_err(|error| format!("there is no Vulkan loader ({error})"))
});

/// The loader unloads the drivers with the last instance, and NVIDIA's then crashes any thread that has used it, as that
/// thread ends. So on Linux one instance stays.
static KEEP_ALIVE: OnceLock<Arc<Instance>> = OnceLock::new();

type Messages = Mutex<Vec<String>>;

pub struct Instance {
    pub entry: &'static ash::Entry,
    pub raw: ash::Instance,
    pub surfaces: khr::surface::Instance,
    extensions: Vec<&'static CStr>,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Arc<Messages>,
}

impl Instance {
    pub fn new(validation: bool, overrides: &Overrides) -> BackendResult<Arc<Self>> {
        let entry = LOADER.as_ref().map_err(|why| BackendError::Unsupported(why.clone()))?;
        // SAFETY: these two queries take no object.
        let (version, offered) =
            unsafe { (entry.try_enumerate_instance_version(), entry.enumerate_instance_extension_properties(None)) };
        if version.or_backend()?.is_none() {
            return Err(BackendError::Unsupported("the Vulkan loader is version 1.0, and 1.1 is needed".into()));
        }
        let offered = without_hidden(offered.or_backend()?, overrides);
        let mut extensions: Vec<_> = OPTIONAL_EXTENSIONS.into_iter().filter(|name| offers(&offered, name)).collect();
        if validation {
            extensions.retain(|name| *name != ext::debug_utils::NAME);
            extensions.extend([ext::debug_utils::NAME, ext::validation_features::NAME]);
        }

        let application = vk::ApplicationInfo::default().engine_name(c"Tercet").api_version(vk::API_VERSION_1_1);
        let names = pointers(&extensions);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
        if extensions.contains(&khr::portability_enumeration::NAME) {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        if validation {
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }
        // SAFETY: `info` borrows all that it points to. A missing layer or extension is an error code.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(creation_error)?;

        let surfaces = khr::surface::Instance::new(entry, &raw);
        let messenger = vk::DebugUtilsMessengerEXT::null();
        let mut instance = Self { entry, raw, surfaces, extensions, messenger, messages: Arc::default() };
        if validation {
            instance.listen()?;
        }
        let instance = Arc::new(instance);
        if cfg!(target_os = "linux") {
            KEEP_ALIVE.get_or_init(|| instance.clone());
        }
        Ok(instance)
    }

    fn listen(&mut self) -> BackendResult {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(on_message))
            .user_data(Arc::as_ptr(&self.messages).cast_mut().cast());
        // SAFETY: the extension is enabled, and `messages` outlives the messenger.
        self.messenger = unsafe { self.debug_utils().create_debug_utils_messenger(&info, None) }.or_backend()?;
        Ok(())
    }

    fn debug_utils(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(self.entry, &self.raw)
    }

    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.contains(&extension)
    }

    pub fn is_validated(&self) -> bool {
        self.messenger != vk::DebugUtilsMessengerEXT::null()
    }

    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces keep the instance alive, so none is left.
        unsafe {
            if self.is_validated() {
                self.debug_utils().destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

pub fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

/// Takes out the extensions that the user hides. Vulkan forbids leaving the portability subset off, so that stays.
pub fn without_hidden(
    mut offered: Vec<vk::ExtensionProperties>,
    overrides: &Overrides,
) -> Vec<vk::ExtensionProperties> {
    offered.retain(|extension| {
        let name = extension.extension_name_as_c_str().unwrap_or_default();
        name == khr::portability_subset::NAME || !overrides.hides(&name.to_string_lossy())
    });
    offered
}

pub fn pointers(names: &[&'static CStr]) -> Vec<*const c_char> {
    names.iter().map(|name| name.as_ptr()).collect()
}

fn creation_error(error: vk::Result) -> BackendError {
    match error {
        vk::Result::ERROR_INCOMPATIBLE_DRIVER => BackendError::Unsupported("no Vulkan driver is installed".into()),
        vk::Result::ERROR_LAYER_NOT_PRESENT => BackendError::Unsupported(
            "validation needs VK_LAYER_KHRONOS_validation; install the Vulkan SDK or vulkan-validationlayers".into(),
        ),
        other => crate::convert::error(other),
    }
}

unsafe extern "system" fn on_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _type: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `listen` gave it.
    let (id, text, messages) =
        unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    // Both WGSL and Vulkan let a stage write an output that nothing reads, as in a depth-only pass.
    let is_unread_output = id.unwrap_or_default().to_string_lossy().ends_with("OutputNotConsumed");
    if !is_unread_output {
        let text = text.unwrap_or_default().to_string_lossy().into_owned();
        log::error!("{text}");
        messages.lock().unwrap_or_else(PoisonError::into_inner).push(text);
    }
    vk::FALSE
}
