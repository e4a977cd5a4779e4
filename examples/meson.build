examples = {}
core_examples = ['autograd', 'curve', 'custom_op', 'from_pytorch', 'history', 'online', 'pinn', 'two_heads']
foreach name : core_examples
  examples += {name: executable(name, name + '.cpp', dependencies: gradus_dep)}
endforeach
if builds_lab
  foreach name : ['mlp', 'cnn', 'custom_rule', 'watch']
    examples += {name: executable(name, name + '.cpp', dependencies: gradus_lab_dep)}
  endforeach
endif
