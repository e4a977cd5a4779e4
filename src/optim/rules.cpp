// The built-in rules are compiled here, with the library's flags, so that no caller's can slow
// them.
#include "gradus/optim/rules.hpp"

namespace gradus::optim {

template std::unique_ptr<Rule> compile_rule<SgdRule>(const Sgd::Options&);
template std::unique_ptr<Rule> compile_rule<AdamRule>(const Adam::Options&);
template std::unique_ptr<Rule> compile_rule<AdamWRule>(const AdamW::Options&);
template std::unique_ptr<Rule> compile_rule<RmsPropRule>(const RmsProp::Options&);
template std::unique_ptr<Rule> compile_rule<AdagradRule>(const Adagrad::Options&);
template std::unique_ptr<Rule> compile_rule<RmsPropVariantRule>(const RmsPropVariant::Options&);
template std::unique_ptr<Rule> compile_rule<ScAdagradRule>(const ScAdagrad::Options&);
template std::unique_ptr<Rule> compile_rule<ScRmsPropRule>(const ScRmsProp::Options&);
template std::unique_ptr<Rule> compile_rule<LpsgdRule>(const Lpsgd::Options&);
template std::unique_ptr<Rule> compile_rule<LpsgdmRule>(const Lpsgdm::Options&);
template std::unique_ptr<Rule> compile_rule<LionRule>(const Lion::Options&);
template std::unique_ptr<Rule> compile_rule<SignSgdRule>(const SignSgd::Options&);
template std::unique_ptr<Rule> compile_rule<AdadeltaRule>(const Adadelta::Options&);
template std::unique_ptr<Rule> compile_rule<AdamaxRule>(const Adamax::Options&);
template std::unique_ptr<Rule> compile_rule<NAdamRule>(const NAdam::Options&);
template std::unique_ptr<Rule> compile_rule<RAdamRule>(const RAdam::Options&);
template std::unique_ptr<Rule> compile_rule<YogiRule>(const Yogi::Options&);
template std::unique_ptr<Rule> compile_rule<AdanRule>(const Adan::Options&);
template std::unique_ptr<Rule> compile_rule<AdoptRule>(const Adopt::Options&);
template std::unique_ptr<Rule> compile_rule<AdEMAMixRule>(const AdEMAMix::Options&);
template std::unique_ptr<Rule> compile_rule<RpropRule>(const Rprop::Options&);

}  // namespace gradus::optim
